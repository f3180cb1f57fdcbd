#pragma once

#include "core/model/accounted_job.hpp"
#include "core/model/job_record.hpp"
#include "core/model/note.hpp"
#include "settings/settings.hpp"

// The record of a job that only Slurm's accounting knows. Its energy is Slurm's figure if that is the job's alone,
// and otherwise a model's.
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
    std::optional<Scope> scope;
    std::optional<ModelledEnergy> model;
    Real cpu_efficiency;  // The model rests on it.

    // Slurm's figure has no parts, so it is divided as the model's is.
    [[nodiscard]] Real held_joules() const;
};

AccountedEnergy energy_of(const AccountedJob& job, const Settings& settings);

// How that is known, and what it may lack.
std::vector<Note> energy_notes(const AccountedJob& job, const Settings& settings);

// Fills a new record with what both a summary and a whole job need.
void fill_record(JobRecord& record, const AccountedJob& job, const Settings& settings);

}  // namespace sjoule
