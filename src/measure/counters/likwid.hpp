#pragma once

#include <functional>
#include <map>

#include "core/model/counters.hpp"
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
Result<CpuClaim> claim_cpus(const HelperOptions& options);

// What LIKWID read of a performance group.
struct GroupReading {
    std::vector<std::pair<std::string, std::string>> formulas;  // After each metric's name.
    // By register, and then by CPU. One CPU of each socket has the socket's counts. NaN could not be programmed.
    std::map<std::string, std::vector<double>, std::less<>> counts;
    double seconds = 0;
    double clock_hertz = 0;
};

// Each formula is applied to the sums over all CPUs, so that an idle core does not weigh on a ratio.
StepCounters metrics_of(const GroupReading& reading, bool holds_whole_sockets);

// Counts from before the first call of `wait` until that returns false, and reads the registers between calls.
// An error with no text is one of which LIKWID has complained on standard error. It may also call exit().
Result<GroupReading> measure_with_likwid(const std::string& group, const std::vector<int>& cpus,
                                         const std::string& library_path, const std::function<bool()>& wait);

}  // namespace sjoule
