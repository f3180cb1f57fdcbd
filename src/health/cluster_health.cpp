#include "health/cluster_health.hpp"

#include <fmt/core.h>

#include <set>

#include "core/model/hostlist.hpp"
#include "core/model/quantities.hpp"

namespace sjoule {
namespace {

// A node that has been away for longer no longer counts among its like.
constexpr std::chrono::days idle_reading_lasts{7};

}  // namespace

ClusterHealth::ClusterHealth(HealthTiming timing, WallTime now) : timing_{timing}, started_{now}, peers_{timing} {}

void ClusterHealth::catch_up(WallTime now) {
    const WallTime delivered_until = now - std::chrono::ceil<std::chrono::milliseconds>(timing_.delivery);
    peers_.judge_until(delivered_until);
    // The first nodes to connect to a new hub must not be taken for all.
    const WallTime period = timing_.period_of(delivered_until);
    if (delivered_until < started_ || std::exchange(polled_period_, period) == period) return;
    std::erase_if(nodes_, [&](const auto& entry) { return now - entry.second.heard_at > idle_reading_lasts; });
    IdlePoll poll;
    for (const auto& [name, node] : nodes_) poll.add_node(node.idle);
    like_ = std::move(poll).result();
}

HealthVerdict ClusterHealth::take(const std::string& node, HealthReport report, WallTime now) {
    const std::scoped_lock lock{mutex_};
    for (PeerSample& sample : report.samples) peers_.add(node, std::move(sample), now);
    for (NodeFinding& finding : report.findings) finding.node = node;
    std::set<std::string> kinds;
    for (const IdleReading& reading : report.idle) kinds.insert(reading.kind);
    nodes_[node] = {now, now, std::move(report.findings), std::move(report.idle)};
    catch_up(now);
    HealthVerdict verdict{timing_, {}, peers_.findings_of(node)};
    for (const std::string& kind : kinds) {
        if (const auto like = like_.find(kind); like != like_.end()) verdict.like.push_back(like->second);
    }
    return verdict;
}

void ClusterHealth::note_contact(const std::string& node, WallTime now) {
    const std::scoped_lock lock{mutex_};
    nodes_[node].heard_at = now;
}

std::optional<NodeFinding> ClusterHealth::silence_of(const std::string& node, WallTime last_sign, WallTime now) const {
    if (const auto known = nodes_.find(node); known != nodes_.end())
        last_sign = std::max(last_sign, known->second.heard_at);
    // While the hub was down, no node could reach it.
    if (now - std::max(last_sign, started_) <= std::max(timing_.window, 2 * timing_.delivery)) return std::nullopt;
    const std::string text = fmt::format("Its agent has sent nothing for {}, and Slurm has not powered it down.",
                                         format_duration(std::round(to_seconds(now - last_sign))));
    return NodeFinding{node, NodeFault::silent, text, last_sign, {}, {}};
}

NodeFindings ClusterHealth::findings(const std::map<std::string, WallTime>& last_signs, WallTime now) {
    NodeFindings all;
    const std::scoped_lock lock{mutex_};
    catch_up(now);
    for (const auto& [name, last_sign] : last_signs) {
        if (auto silence = silence_of(name, last_sign, now)) all.push_back(std::move(*silence));
    }
    for (const auto& [name, node] : nodes_) {
        // What a node said before it fell silent or was powered down may no longer hold.
        if (now - node.reported_at <= 2 * (timing_.period + timing_.delivery))
            all.insert(all.end(), node.own.begin(), node.own.end());
        for (NodeFinding& finding : peers_.findings_of(name)) all.push_back(std::move(finding));
    }
    std::ranges::sort(all, [](const NodeFinding& a, const NodeFinding& b) {
        return a.node == b.node ? a.id < b.id : host_order(a.node, b.node);
    });
    return all;
}

}  // namespace sjoule
