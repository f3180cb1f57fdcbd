#pragma once

#include <functional>

#include "measure/counters/group_metrics.hpp"

namespace sjoule {

// Counts from before the first call of `wait` until that returns false, and reads the registers between calls.
// An error with no text is one of which LIKWID has complained on standard error. It may also call exit().
Result<GroupReading> measure_with_likwid(const std::string& group, const std::vector<int>& cpus,
                                         const std::string& library_path, const std::function<bool()>& wait);

}  // namespace sjoule
