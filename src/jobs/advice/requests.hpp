#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// What to ask for next time: sizes with headroom, rounded up, and sbatch's words for them.
namespace sjoule::rules {

// Whole GiB, in coarser steps as they grow.
std::int64_t round_up_bytes(double bytes);
// For one CPU or GPU, of which a job may have many.
std::int64_t round_up_unit_bytes(double bytes);
std::int64_t bytes_to_ask(std::int64_t peak_bytes);

std::int64_t round_up_seconds(double seconds);
std::int64_t seconds_to_ask(double elapsed_seconds);

// For CPUs or GPUs, from how many were busy on average.
std::int64_t units_to_ask(double busy);

std::int64_t divide_up(std::int64_t amount, std::int64_t each);

// "36G", "250M"
std::string memory_value(std::int64_t bytes);
// "1-12:00:00"
std::string time_value(std::int64_t seconds);

// Whether a name from the records can stand in a line to paste.
bool is_plain_name(std::string_view name);

// One program on each core shows as 50% where Slurm's CPUs are hardware threads.
bool looks_like_one_thread_a_core(double cpu_efficiency, std::int64_t cpus);

}  // namespace sjoule::rules
