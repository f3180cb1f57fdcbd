#pragma once

#include <string>
#include <string_view>

// Slurm carries a plugin's options in the environment, so whatever a job starts would inherit them. A job's steps
// must inherit its counters, its interval and its slowdown. Another job must inherit nothing.
namespace sjoule::spank {

// The counters of the job, for its steps. A batch step never reads it, so it cannot reach another batch job.
constexpr const char* counters_variable = "SLURM_SJOULE_COUNTERS";
// The same for its slowdown, in hundredths of a percent.
constexpr const char* slowdown_variable = "SLURM_SJOULE_SLOWDOWN";
// Set in a job that asked for a report. It only spares `srun --energy-report` a needless hint there.
constexpr const char* has_report_variable = "SLURM_SJOULE_HAS_REPORT";
// Set for a step that ends only when all its processes have, which the counters' helper never would.
constexpr const char* no_helper_variable = "SLURM_SJOULE_NO_HELPER";
// `srun -J` replaces SLURM_JOB_NAME with the step's name, so srun keeps the job's here. It is not set for the step
// of an srun that made the job, which has the job's name.
constexpr const char* job_name_variable = "SLURM_SJOULE_JOB_NAME";
// srun sets these for a step that must not be slowed, since slurmstepd shows a plugin neither option.
constexpr const char* sets_frequency_variable = "SLURM_SJOULE_SETS_FREQUENCY";
constexpr const char* step_time_limit_variable = "SLURM_SJOULE_STEP_TIME_LIMIT";

constexpr std::string_view report_name = "energy_report";
constexpr std::string_view counters_name = "energy_counters";
constexpr std::string_view interval_name = "energy_interval";
constexpr std::string_view delay_name = "carbon_delay";
constexpr std::string_view tag_name = "energy_tag";
constexpr std::string_view save_name = "energy_save";

// slurmstepd takes an option from this variable. Before Slurm 23.11, most forms of `sbatch --export` drop it.
inline std::string node_variable(std::string_view option) {
    return "_SLURM_SPANK_OPTION_sjoule_" + std::string{option};
}

// srun, salloc and sbatch take an option from this variable. sbatch sets it with every form of --export.
inline std::string client_variable(std::string_view option) { return "SLURM_SPANK_" + node_variable(option); }

}  // namespace sjoule::spank
