#pragma once

#include "core/model/accounted_job.hpp"
#include "core/model/job_record.hpp"
#include "core/model/note.hpp"
#include "settings/settings.hpp"

// The energy of a job that only Slurm's accounting knows. It is Slurm's figure if the job held its nodes whole, and
// otherwise a model's.
namespace sjoule {

struct ModelledEnergy {
    double cpu_joules = 0;
    Real gpu_joules;
    double held_joules = 0;

    [[nodiscard]] double joules() const { return cpu_joules + gpu_joules.value_or(0); }
};

struct AccountedEnergy {
    // A job has both if Slurm's meters do not see its GPUs.
    Real slurms_joules;
    Real estimated_joules;
    std::optional<Scope> scope;
    std::optional<ModelledEnergy> model;
    Real cpu_efficiency;  // The model rests on it.
    bool may_lack_gpus = false;

    [[nodiscard]] Real joules() const {
        return slurms_joules ? Real{*slurms_joules + estimated_joules.value_or(0)} : estimated_joules;
    }
    [[nodiscard]] Quality quality() const {
        return slurms_joules && !estimated_joules ? Quality::accounting : Quality::estimated;
    }
    // Slurm's figure has no parts, so it is divided as the model's is.
    [[nodiscard]] Real held_joules() const;
};

// Its figure is not from Slurm's meters, but was written afterwards, as accounting.write_energy has the hub do. It is
// then the job's own share of its nodes, with its GPUs.
bool has_written_energy(const AccountedJob& job);

// The record's own, and what the settings say of its partition's nodes.
Sharing sharing_of(const AccountedJob& job, const Settings& settings);

// Unknown for shards, unless sinfo or the settings say how many make a GPU.
Real gpu_boards_of(const AccountedJob& job, const Settings& settings);

// Slurm does not see what is started on other nodes without srun, as some MPI libraries do over ssh.
bool is_seen_on_first_node_only(const AccountedJob& job);

// By default, Slurm does not account for GPUs.
bool may_hold_unlisted_gpus(const AccountedJob& job, const Settings& settings);

AccountedEnergy energy_of(const AccountedJob& job, const Settings& settings);

// How that is known, and what it may lack.
std::vector<Note> energy_notes(const AccountedJob& job, const Settings& settings);

}  // namespace sjoule
