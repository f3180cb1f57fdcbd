#include "health/peers.hpp"

#include <fmt/core.h>

namespace sjoule {
namespace {

// Like parts differ by up to about 15 degrees with their place in a chassis and a rack.
constexpr double hot_by_celsius = 20;
// Like parts at one power limit differ by up to about 8% in clock.
constexpr double slow_gpu_share = 0.12;
constexpr double slow_cpu_share = 0.15;
// A gap of this many times the limit needs no second job.
constexpr double beyond_doubt = 1.5;
constexpr double least_gpu_work = 0.3;

// One figure of each device in a group.
class Figures {
public:
    void add(std::optional<double> value) {
        if (value) sorted_.push_back(*value);
    }
    void sort() { std::ranges::sort(sorted_); }

    // The median of the others.
    [[nodiscard]] std::optional<double> beside(std::optional<double> own) const {
        if (!own || sorted_.size() < 2) return std::nullopt;
        const auto place = static_cast<std::size_t>(std::ranges::lower_bound(sorted_, *own) - sorted_.begin());
        const auto other = [&](std::size_t index) { return sorted_[index < place ? index : index + 1]; };
        const std::size_t others = sorted_.size() - 1;
        return (other((others - 1) / 2) + other(others / 2)) / 2;
    }

private:
    std::vector<double> sorted_;
};

bool is_sound(const PeerSample& sample) {
    return std::isfinite(sample.busy + sample.watts + sample.celsius.value_or(0) + sample.megahertz.value_or(0));
}

std::string subject_of(const PeerSample& sample) { return sample.gpu.empty() ? "The CPUs" : gpu_label(sample.gpu); }

}  // namespace

struct PeerComparison::Evidence {
    double gap = 0;  // As a multiple of the limit.
    std::string text;

    // More power explains more heat, and much less power could hide it.
    static std::optional<Evidence> of_heat(const PeerSample& own, const PeerSample& peers) {
        if (!own.celsius || !peers.celsius) return std::nullopt;
        const double gap = (*own.celsius - *peers.celsius) / hot_by_celsius;
        if (gap < 1) return own.watts >= 0.8 * peers.watts ? std::optional{Evidence{gap, ""}} : std::nullopt;
        if (own.watts > 1.1 * peers.watts) return std::nullopt;
        return Evidence{gap, fmt::format("{} ran at {:.0f} C and {:.0f} W, and the peers in the same job at {:.0f} C "
                                         "and {:.0f} W.",
                                         subject_of(own), *own.celsius, own.watts, *peers.celsius, peers.watts)};
    }

    // Work can lower a clock in two ways. A device with little to do is less busy, and one with heavy work runs into
    // its power limit. A device that is as busy as its peers, at a lower clock and less power, is being held back.
    static std::optional<Evidence> of_speed(const PeerSample& own, const PeerSample& peers) {
        if (!own.megahertz || !peers.megahertz || *peers.megahertz <= 0) return std::nullopt;
        const double gap =
            (1 - *own.megahertz / *peers.megahertz) / (own.gpu.empty() ? slow_cpu_share : slow_gpu_share);
        if (gap < 1) return Evidence{gap, ""};
        if (own.busy < 0.9 * peers.busy - 0.02 || own.watts > 0.95 * peers.watts) return std::nullopt;
        return Evidence{gap, fmt::format("{} ran at {:.0f} MHz, and the peers in the same job at {:.0f} MHz with no "
                                         "more work.",
                                         subject_of(own), *own.megahertz, *peers.megahertz)};
    }
};

void PeerComparison::add(const std::string& node, PeerSample sample, WallTime now) {
    const WallTime period = sample.period;
    if (period > now || period + timing_.period <= judged_until_ || period != timing_.period_of(period)) return;
    if (!is_sound(sample)) return;
    auto& group = open_periods_[period][{sample.job, std::exchange(sample.kind, {})}];
    group.push_back({node, std::move(sample)});
}

void PeerComparison::judge_until(WallTime time) {
    if (timing_.period_of(time) <= judged_until_) return;
    judged_until_ = timing_.period_of(time);
    while (!open_periods_.empty() && open_periods_.begin()->first < judged_until_) {
        for (const auto& [group, peers] : open_periods_.begin()->second) judge_group(peers);
        open_periods_.erase(open_periods_.begin());
    }
    for (auto& [node, devices] : by_node_) {
        std::erase_if(devices, [&](const auto& entry) {
            return !entry.second.persistence.is_suspected() ||
                   time - entry.second.seen_at >= windows_out_of_sight * timing_.window;
        });
    }
    std::erase_if(by_node_, [](const auto& entry) { return entry.second.empty(); });
}

void PeerComparison::judge_group(std::span<const Peer> peers) {
    if (peers.size() < 2) return;
    Figures busy;
    Figures watts;
    Figures celsius;
    Figures megahertz;
    for (const auto& [node, sample] : peers) {
        busy.add(sample.busy);
        watts.add(sample.watts);
        celsius.add(sample.celsius);
        megahertz.add(sample.megahertz);
    }
    for (Figures* figures : {&busy, &watts, &celsius, &megahertz}) figures->sort();
    for (const Peer& peer : peers) {
        const PeerSample& own = peer.sample;
        PeerSample others;
        others.busy = busy.beside(own.busy).value_or(0);
        others.watts = watts.beside(own.watts).value_or(0);
        others.celsius = celsius.beside(own.celsius);
        others.megahertz = megahertz.beside(own.megahertz);
        const bool is_gpu = !own.gpu.empty();
        if (is_gpu && others.busy < least_gpu_work) continue;
        if (const auto heat = Evidence::of_heat(own, others))
            note(peer, is_gpu ? NodeFault::hot_gpu : NodeFault::hot_node, *heat);
        if (const auto speed = Evidence::of_speed(own, others))
            note(peer, is_gpu ? NodeFault::slow_gpu : NodeFault::slow_node, *speed);
    }
}

void PeerComparison::note(const Peer& peer, NodeFault fault, const Evidence& evidence) {
    const bool is_wrong = evidence.gap >= 1;
    if (!is_wrong && !by_node_.contains(peer.node)) return;
    const PeerSample& sample = peer.sample;
    Suspicion& suspicion = by_node_[peer.node][{fault, sample.gpu}];
    if (!suspicion.persistence.is_suspected()) suspicion = {{}, sample.period, {}, sample.job, false, ""};
    suspicion.persistence.note(is_wrong, timing_.period, timing_.window);
    suspicion.seen_at = sample.period;
    if (!is_wrong) return;
    suspicion.text = evidence.text;
    if (sample.job != suspicion.first_job || evidence.gap >= beyond_doubt) suspicion.is_confirmed = true;
}

NodeFindings PeerComparison::findings_of(const std::string& node) const {
    const auto devices = by_node_.find(node);
    if (devices == by_node_.end()) return {};
    NodeFindings findings;
    std::vector<std::string> sentences;
    for (const auto& [device, suspicion] : devices->second) {
        if (!suspicion.persistence.is_present() || !suspicion.is_confirmed) continue;
        if (findings.empty() || findings.back().id != device.first) {
            findings.push_back({node, device.first, "", suspicion.since, {}, {}});
            sentences.clear();
        }
        sentences.push_back(suspicion.text);
        findings.back().text = first_sentences(sentences);
        findings.back().since = std::min(findings.back().since, suspicion.since);
    }
    return findings;
}

}  // namespace sjoule
