#include "jobs/totals/hardware.hpp"

#include <algorithm>

#include "core/model/hostlist.hpp"

namespace sjoule {
namespace {

void add_sorted(std::vector<std::string>& names, std::string_view name) {
    const auto place = std::lower_bound(names.begin(), names.end(), name);
    if (!name.empty() && (place == names.end() || *place != name)) names.emplace(place, name);
}

}  // namespace

void HardwareFinder::add(const JobSummary& job) {
    if (!job.ran) return;
    add_sorted(used_.partitions, view_of(job.partition));
    add_sorted(used_.cpu_models, view_of(job.cpu_model));
    add_sorted(used_.gpu_types, view_of(job.gpu.type));
    raise_to(used_.most_cpus, job.cpus);
    raise_to(used_.most_gpus, job.gpu_count);
    hostlists_.insert({job.cluster.value_or(""), job.hostlist});
}

HardwareUsed HardwareFinder::finish(const std::string& usual_cluster) const {
    HardwareUsed used = used_;
    std::set<std::pair<std::string_view, std::string>> nodes;
    bool all_are_named = !hostlists_.empty();
    for (const auto& [named_cluster, hostlist] : hostlists_) {
        const std::string_view cluster = named_cluster.empty() ? usual_cluster : named_cluster;
        add_sorted(used.clusters, cluster);
        const auto hosts = expand_hostlist(hostlist).value_or(std::vector<std::string>{});
        all_are_named = all_are_named && !hosts.empty();
        for (const std::string& host : hosts) nodes.emplace(cluster, host);
    }
    if (all_are_named) used.nodes = std::ssize(nodes);
    return used;
}

}  // namespace sjoule
