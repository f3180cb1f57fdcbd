#pragma once

#include "core/model/measures.hpp"

namespace sjoule {

// The series that NodeReadings looks at. The policy gets no others from the store, which keeps these quick to read.
constexpr bool is_judged(Metric metric) {
    return metric == Metric::cpu_milliseconds || metric == Metric::outside_cpu_percent ||
           metric == Metric::level_percent || metric == Metric::suspended_percent || metric == Metric::gpu_joules ||
           metric == Metric::gpu_busy_percent;
}

}  // namespace sjoule
