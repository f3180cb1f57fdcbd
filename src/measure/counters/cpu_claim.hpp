#pragma once

#include "core/model/result.hpp"
#include "measure/counters/channel.hpp"

namespace sjoule {

// LIKWID counts on CPUs, whoever runs there, and two measurements on one CPU spoil each other.
struct CpuClaim {
    std::vector<int> cpus;  // None if another step of the job measures them all already.
    bool has_whole_sockets = false;
    bool lacks_a_siblings_cpus = false;  // That step may end before this one.
    std::vector<Descriptor> locks;
};

// The step's CPUs, or outside Slurm those that this process may run on.
Result<CpuClaim> claim_cpus(const CounterOrder& order);

}  // namespace sjoule
