#pragma once

#include "jobs/advice/job_shape.hpp"

namespace sjoule::rules {

// The parts of a request. Each gets one piece of advice at most, so that no two repeat or contradict each other.
namespace about {
constexpr unsigned nodes = 1U << 0U;
constexpr unsigned cpus = 1U << 1U;
constexpr unsigned gpus = 1U << 2U;
constexpr unsigned memory = 1U << 3U;
constexpr unsigned time = 1U << 4U;
constexpr unsigned steps = 1U << 5U;
constexpr unsigned partition = 1U << 6U;
constexpr unsigned files = 1U << 7U;
}  // namespace about

// A change, in the options that the job used.
struct Edit {
    std::string instruction;  // What to remove and what to replace, in whole sentences.
    std::string line;         // Empty if there is only something to remove.
    unsigned about = 0;       // The parts that it sets, or that follow from what it sets.
};

// The instruction of advice whose edit would clash with another.
constexpr const char* after_other_advice = "Follow the other advice first, since it changes this too.";

// Slurm derives one part of a request from another, such as memory from CPUs. The edit also sets each such part that
// would otherwise become too small. It is empty if the change cannot be written safely.
std::optional<Edit> edit_for(const JobShape& job, const Change& change);

}  // namespace sjoule::rules
