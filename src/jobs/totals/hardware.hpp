#pragma once

#include <set>

#include "core/model/for_each.hpp"
#include "core/model/job_summary.hpp"

namespace sjoule {

// What some jobs ran on. Each list is sorted, and has only what is known.
struct HardwareUsed {
    std::vector<std::string> clusters;
    std::vector<std::string> partitions;
    std::vector<std::string> cpu_models;
    std::vector<std::string> gpu_types;
    Count nodes;  // Different ones. Unknown if some job does not name its nodes.
    // Of any one job.
    Count most_cpus;
    Count most_gpus;
};

void visit_fields(Is<HardwareUsed> auto& hardware, auto&& field) {
    SJOULE_FIELDS(hardware, clusters, partitions, cpu_models, gpu_types, nodes, most_cpus, most_gpus);
}

class HardwareFinder {
public:
    void add(const JobSummary& job);
    // `usual_cluster` is that of the jobs that name none.
    [[nodiscard]] HardwareUsed finish(const std::string& usual_cluster) const;

private:
    HardwareUsed used_;
    std::set<std::pair<std::string, std::string>> hostlists_;  // With their clusters.
};

}  // namespace sjoule
