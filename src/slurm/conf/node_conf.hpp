#pragma once

#include <optional>
#include <string>
#include <string_view>

// What slurm.conf and cgroup.conf say of one node.
namespace sjoule {

// The value of a key that belongs to no node or partition, in lower case. It is empty if the key is not set.
std::string conf_value(std::string_view conf, const std::string& lower_case_key);
bool is_turned_on(std::string_view conf, const std::string& lower_case_key);

// It names a SuspendProgram, and gives the cluster or a partition a SuspendTime.
bool powers_down_idle_nodes(std::string_view slurm_conf);

// The NodeName whose NodeHostname is that host, if exactly one is. A node's host is by default its name.
std::optional<std::string> node_name_of_host(std::string_view slurm_conf, const std::string& short_hostname);

// How many cores CoreSpecCount or CpuSpecList keeps from jobs.
int reserved_cores(std::string_view slurm_conf, const std::string& node, int threads_per_core);

}  // namespace sjoule
