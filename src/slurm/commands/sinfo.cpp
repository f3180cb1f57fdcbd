#include <algorithm>

#include "core/model/duration.hpp"
#include "core/model/hostlist.hpp"
#include "core/model/text.hpp"
#include "slurm/commands/replies.hpp"
#include "slurm/conf/gres.hpp"

namespace sjoule {
namespace {

// A whole state is a base and its flags, such as "idle+cloud+powered_down".
bool state_has(std::string_view state, std::string_view word) {
    const auto parts = split(trim(state), '+');
    return std::ranges::find(parts, word) != parts.end();
}

// "power_down" is only a request, and such a node is still up.
bool is_powered_down(std::string_view state) {
    return state_has(state, "powered_down") || state_has(state, "powering_down");
}

// Slurm sets "down+powered_down" when a node has not resumed by ResumeTimeout, and also powers down one that has died.
NodePower power_in(std::string_view state) {
    if (state_has(state, "down")) return NodePower::down;
    return is_powered_down(state) || state_has(state, "powering_up") ? NodePower::off : NodePower::on;
}

}  // namespace

Partitions parse_partitions(std::string_view text) {
    Partitions partitions;
    for (const auto line : split(text, '\n')) {
        const auto cells = split(line, '|');
        if (cells.size() != 5 && cells.size() != 6) continue;
        PartitionShape& shape = partitions[std::string{cells[0]}];
        if (cells.size() == 6 && is_powered_down(cells[5])) shape.has_nodes_off = true;
        const Count mib = parse_integer<std::uint32_t>(cells[2]);
        lower_to(shape.cpus_per_node, Count{parse_integer<std::uint32_t>(cells[1])});
        // A node's memory is 1 MiB unless slurm.conf says otherwise.
        if (mib > 1) lower_to(shape.memory_bytes_per_node, Count{*mib * bytes_per_mib});
        if (const auto limit = parse_duration(cells[3])) shape.time_limit_seconds = limit->count();
        // A job that holds shards has no GPU of its own, and is not out of place for that.
        lower_to(shape.gpus_per_node, Count{count_shards(cells[4]) > 0 ? 0 : count_gres(cells[4], "gpu")});
    }
    return partitions;
}

PartitionSizes parse_partition_sizes(std::string_view text) {
    PartitionSizes sizes;
    for (const auto line : split(text, '\n')) {
        const auto cells = split(line, '|');
        if (cells.size() != 6 && cells.size() != 7) continue;
        // Both are allocated/idle/other/total. "Other" is down or drained, whether or not the node has power.
        const auto nodes = split(cells[1], '/');
        const auto cpus = split(cells[2], '/');
        if (nodes.size() != 4 || cpus.size() != 4) continue;
        const auto count = [](std::string_view cell) { return parse_integer<std::int64_t>(cell).value_or(0); };
        const std::int64_t working = count(nodes[0]) + count(nodes[1]);
        PartitionSize& size = sizes[std::string{cells[0]}];
        size.nodes += working;
        if (cells.size() == 7 && is_powered_down(cells[6])) size.nodes_off += static_cast<int>(count(nodes[1]));
        size.cpus += count(cpus[0]) + count(cpus[1]);
        size.busy_cpus += count(cpus[0]);
        if (count(cells[3]) > 1) size.memory_bytes += working * count(cells[3]) * bytes_per_mib;
        size.whole_nodes = cells[4] == "EXCLUSIVE";
        size.gpus += working * count_gres(cells[5], "gpu");
    }
    return sizes;
}

NodePowers parse_node_powers(std::string_view text) {
    NodePowers powers;
    for (const auto line : split(text, '\n')) {
        const auto cells = split(line, '|');
        if (cells.size() != 2 || cells[0].empty()) continue;
        const NodePower power = power_in(cells[1]);
        for (std::string& host : expand_hostlist(cells[0]).value_or(std::vector<std::string>{}))
            powers.emplace(std::move(host), power);
    }
    return powers;
}

}  // namespace sjoule
