#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/job_record.hpp"
#include "core/model/result.hpp"

// A batch script's #SBATCH lines, read as sbatch reads them.
namespace sjoule {

struct Directive {
    std::string value;
    // The word that holds the value. `prefix` is its text before the value, such as "--time=" or "-t".
    std::size_t line = 0;
    std::size_t begin = 0;
    std::size_t end = 0;
    std::string prefix;
};

// What the script asks for. Empty means that it does not say.
struct ScriptRequest {
    Count least_nodes;
    Count most_nodes;
    Count tasks;
    Count tasks_per_node;
    Count cpus_per_task;
    Count cpus_per_gpu;
    Count gpus;
    Count gpus_per_node;
    Count gpus_per_task;
    Text memory_option;  // "--mem", "--mem-per-cpu" or "--mem-per-gpu"
    Count memory_bytes;  // The value of that option.
    Count seconds;       // 0 is no limit.
    Count least_seconds;
    Count signal_seconds;  // How long before its limit the job gets a signal.

    [[nodiscard]] std::int64_t tasks_on(std::int64_t nodes) const;
    [[nodiscard]] std::int64_t gpus_on(std::int64_t nodes) const;
    // Slurm may give more, such as a whole core or node.
    [[nodiscard]] std::int64_t cpus_on(std::int64_t nodes) const;
};

struct BatchScript {
    std::vector<std::string> lines;  // Each with its line end, which the last may lack.
    // The last use of each option that sjoule knows, by its long name, such as "--time".
    std::map<std::string, Directive, std::less<>> options;
    ScriptRequest request;
    std::size_t last_directive_line = 0;  // 0 if there is none.

    // These count from 1, as messages do.
    Count ignored_directive_line;  // The first #SBATCH line that sbatch does not read.
    Count sized_step_line;         // The first srun line that asks for a size of its own.

    [[nodiscard]] Text value_of(std::string_view option) const;
};

// An error's message has no subject, so that the caller can put the file's name first.
Result<BatchScript> parse_batch_script(std::string_view text);

}  // namespace sjoule
