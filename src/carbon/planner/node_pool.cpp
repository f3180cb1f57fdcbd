#include "carbon/planner/node_pool.hpp"

#include <algorithm>

namespace sjoule {

NodePool::NodePool(std::int64_t units, const PowerDown& terms, WallTime start) : terms_{terms} {
    for (std::int64_t left = units; left > 0; left -= terms.units_per_node) {
        const std::int64_t size = std::min(left, terms.units_per_node);
        up_.insert(up_.end(), nodes_.size());
        idle_.emplace_back(start, nodes_.size());
        nodes_.push_back({size, size, start, start});
    }
}

void NodePool::advance(WallTime now) {
    if (booting_ && nodes_[*booting_].up_at <= now) up_.insert(*std::exchange(booting_, std::nullopt));
    for (; !idle_.empty() && idle_.front().first + terms_.suspend_time < now; idle_.pop_front()) {
        const auto [since, place] = idle_.front();
        Node& node = nodes_[place];
        if (node.free < node.units || node.idle_since != since || up_.erase(place) == 0) continue;
        node.off_at = since + terms_.suspend_time + terms_.shutdown;
        stopping_.push_back(place);
        units_off_ += node.units;
    }
    for (; !stopping_.empty() && nodes_[stopping_.front()].off_at <= now; stopping_.pop_front())
        off_.insert(stopping_.front());
}

void NodePool::record_off(const Node& node, WallTime until) {
    if (spans_.empty() || spans_.back().from != node.off_at || spans_.back().to != until)
        spans_.push_back({node.off_at, until});
    ++spans_.back().nodes;
    spans_.back().units += node.units;
}

// Among equals Slurm takes the first in the order of nodes, which lets the last ones stay off.
std::size_t NodePool::next_node(WallTime now) {
    if (!up_.empty()) return up_.extract(up_.begin()).value();
    if (booting_) return *std::exchange(booting_, std::nullopt);
    const std::size_t place = off_.empty() ? stopping_.front() : *off_.begin();
    if (off_.erase(place) == 0) stopping_.pop_front();
    Node& node = nodes_[place];
    // A shutdown cannot be called off.
    const WallTime boot_start = std::max(now, node.off_at);
    record_off(node, boot_start);
    node.up_at = boot_start + terms_.boot;
    units_off_ -= node.units;
    return place;
}

WallTime NodePool::allocate(std::size_t job, std::int64_t units, WallTime now) {
    advance(now);
    WallTime ready = now;
    std::vector<Holding>& held = holdings_[job];
    while (units > 0) {
        const std::size_t place = next_node(now);
        Node& node = nodes_[place];
        const std::int64_t taken = std::min(units, node.free);
        held.push_back({place, taken});
        units -= taken;
        node.free -= taken;
        ready = std::max(ready, node.up_at);
        if (node.free > 0 && node.up_at > now) booting_ = place;
        if (node.free > 0 && node.up_at <= now) up_.insert(place);
    }
    return ready;
}

void NodePool::release(std::size_t job, WallTime now) {
    advance(now);
    const auto held = holdings_.extract(job);
    for (const auto& [place, units] : held.mapped()) {
        Node& node = nodes_[place];
        node.free += units;
        up_.insert(place);
        if (node.free < node.units) continue;
        node.idle_since = now;
        idle_.emplace_back(now, place);
    }
}

std::int64_t NodePool::units_off(WallTime now) {
    advance(now);
    return units_off_;
}

std::vector<OffSpan> NodePool::off_spans() && {
    advance(WallTime::max());
    for (const std::size_t place : off_) record_off(nodes_[place], WallTime::max());
    return std::move(spans_);
}

}  // namespace sjoule
