#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// What to ask for next time: sizes with headroom, rounded up, and sbatch's words for them.
namespace sjoule::rules {

// Whole GiB, in coarser steps as they grow.
std::int64_t round_up_bytes(double bytes);
std::int64_t bytes_to_ask(std::int64_t peak_bytes);

std::int64_t round_up_seconds(double seconds);
std::int64_t seconds_to_ask(double elapsed_seconds);

// For CPUs or GPUs, from how many were busy on average.
std::int64_t units_to_ask(double busy);

std::int64_t divide_up(std::int64_t amount, std::int64_t each);

std::string memory_option(std::int64_t bytes);
std::string time_option(std::int64_t seconds);
// `type` is Slurm's name for the GPUs, or empty.
std::string gpu_option(std::int64_t gpus, std::int64_t nodes, std::string_view type);
std::string sbatch_line(std::string_view options);

// Whether a name from the records can stand in a line to paste.
bool is_plain_name(std::string_view name);

// One program on each core shows as 50% where Slurm's CPUs are hardware threads.
bool looks_like_one_thread_a_core(double cpu_efficiency, std::int64_t cpus);

}  // namespace sjoule::rules
