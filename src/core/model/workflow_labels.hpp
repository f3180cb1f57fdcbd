#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// What sjoule keeps of the texts by which a workflow engine marks its jobs. Those texts name users' files, so only the
// rule and two hashes are kept.
namespace sjoule {

// The numbers are stored.
enum class Engine : std::uint8_t { snakemake = 0, nextflow = 1, submitit = 2 };

constexpr std::array<std::string_view, 3> engine_names{"snakemake", "nextflow", "submitit"};
constexpr const auto& names_of(Engine) { return engine_names; }

// Empty is unknown.
struct WorkflowLabels {
    std::optional<Engine> engine;
    std::string rule;                          // Snakemake's rule, or Nextflow's process as its jobs' names spell it.
    std::optional<std::uint32_t> run_hash;     // Of the engine's own id for the run, where Slurm is shown one.
    std::optional<std::uint32_t> folder_hash;  // Of the working folder. For Nextflow, of the run's `work` folder.

    bool operator==(const WorkflowLabels&) const = default;
};

// What Slurm says of a job. Any of it may be empty.
struct JobTexts {
    std::string_view name{};
    std::string_view comment{};
    std::string_view wckey{};
    std::string_view folder{};
    std::string_view command{};  // The script's path, or the whole line that submitted it.
    std::string_view output_file{};
};

WorkflowLabels workflow_labels_of(const JobTexts& texts);

// It is stored, so it must never change.
std::uint32_t hash_of_folder(std::string_view path);

// A job of Snakemake that runs several rules has this before its name, where no rule can have a space.
constexpr std::string_view group_prefix = "group ";

// The name of a Nextflow task or process, as it is spelled after "nf-" in a job's name.
std::string spelled_as_nextflow_job(std::string_view name);

}  // namespace sjoule
