#pragma once

#include "core/model/accounted_job.hpp"
#include "core/model/job_summary.hpp"
#include "settings/settings.hpp"

// The energy of a job that only Slurm's accounting knows: Slurm's figure if that is the job's alone, else a model's.
namespace sjoule {

struct ModelledEnergy {
    double cpu_joules = 0;
    Real gpu_joules;
    double held_joules = 0;

    [[nodiscard]] double joules() const { return cpu_joules + gpu_joules.value_or(0); }
};

struct AccountedEnergy {
    Real joules;
    Quality quality = Quality::estimated;
    Scope scope = Scope::unknown;
    std::optional<ModelledEnergy> model;

    // Slurm's figure has no parts, so it is divided as the model's is.
    [[nodiscard]] Real held_joules() const;
};

// Empty for a job that never ran, and for one that Slurm has lost.
Real counted_seconds(const AccountedJob& job);
Real cpu_efficiency_of(const AccountedJob& job);

AccountedEnergy energy_of(const AccountedJob& job, const Settings& settings);

// How that is known, and what it may lack.
std::vector<std::string> energy_notes(const AccountedJob& job, const Settings& settings);

}  // namespace sjoule
