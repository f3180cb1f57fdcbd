#include "measure/ledger/baseline_learner.hpp"

#include <algorithm>

#include "health/like_nodes.hpp"

namespace sjoule {

constexpr std::size_t windows_kept = 9;

BaselineLearner::BaselineLearner(std::size_t meters, int cores, Duration window)
    : cores_{cores}, window_length_{window}, watts_(meters), free_gpus_(meters), like_(meters) {
    start_window();
}

void BaselineLearner::start_window() {
    window_ = {{}, {}, false, std::vector<Microjoules>(watts_.size()), std::vector<Duration>(watts_.size())};
}

void BaselineLearner::remember(std::size_t meter, double watts) {
    if (watts_.at(meter).empty()) watts_[meter].assign(2, watts);
}

bool BaselineLearner::like_nodes_overrule(std::size_t meter, double watts, BaselineOrigin origin) const {
    const LikeIdle& like = like_.at(meter);
    return (like.is_agreed || origin < BaselineOrigin::learned) && departs_from(like, watts);
}

void BaselineLearner::compare_with(std::size_t meter, const LikeIdle& like, MeterTree& tree) {
    like_.at(meter) = like;
    const MeterInfo& info = tree.meters()[meter];
    if (!like.watts || info.idle_origin == BaselineOrigin::configured) return;
    // A node that has just started waits for the hub's copy of its baseline, which the hub would otherwise delete.
    const bool yields = info.idle_origin == BaselineOrigin::assumed
                            ? like.is_agreed
                            : like_nodes_overrule(meter, info.idle_watts, info.idle_origin);
    if (!yields) return;
    watts_[meter].clear();
    tree.replace_baseline(meter, *like.watts, BaselineOrigin::like_nodes);
}

// A configured figure is how an admin accepts a change of one node, and like nodes that agree accept a change of all.
// Without them, less power is believed, since that is how a node looks that was sick when it was first seen.
std::optional<BaselineLearner::Usual> BaselineLearner::contradiction(const MeterInfo& info, std::size_t meter,
                                                                     double watts) const {
    const LikeIdle& like = like_.at(meter);
    // A borrowed baseline counts only until the hub has compared the like nodes, which may be of several builds.
    const bool is_trusted = info.idle_origin >= BaselineOrigin::learned ||
                            (info.idle_origin == BaselineOrigin::like_nodes && like.kind.empty());
    const bool is_above_own = is_trusted && is_far_above(watts, info.idle_watts);
    if (info.idle_origin == BaselineOrigin::configured && !is_above_own) return std::nullopt;
    if (is_above_own && !like.is_agreed) return Usual{info.idle_watts, info.idle_origin};
    if (like.watts && departs_from(like, watts)) return Usual{*like.watts, BaselineOrigin::like_nodes};
    return std::nullopt;
}

void BaselineLearner::note_running_job() {
    cooled_ = false;
    if (window_.length > Duration{}) start_window();
}

void BaselineLearner::note_vacancy(Duration length, Duration node_cpu_time, const std::vector<PartEnergy>& parts,
                                   MeterTree& tree) {
    window_.length += length;
    window_.cpu_time += node_cpu_time;
    window_.gpu_was_busy = window_.gpu_was_busy || tree.any_gpu_is_busy();
    for (std::size_t meter = 0; meter < parts.size(); ++meter) {
        window_.energy[meter] += parts[meter].with_inner;
        if (!parts[meter].modelled) window_.known[meter] += parts[meter].known;
    }
    if (window_.length < window_length_) return;
    const double busy_cores = to_seconds(window_.cpu_time) / to_seconds(window_.length);
    const bool quiet = !window_.gpu_was_busy && busy_cores < quiet_cores(cores_);
    // Fans and a lagging BMC still show the last job in the first quiet window.
    if (std::exchange(cooled_, quiet) && quiet) learn_from_window(tree);
    start_window();
}

void BaselineLearner::note_gpu(std::size_t meter, bool is_free, Duration length, const PartEnergy& part,
                               MeterTree& tree) {
    FreeGpu& gpu = free_gpus_.at(meter);
    if (!is_free || part.modelled || part.known < length || tree.is_busy(meter)) {
        gpu = {};
        return;
    }
    gpu.length += length;
    gpu.energy += part.energy;
    if (gpu.length < window_length_) return;
    const double watts = to_joules(gpu.energy) / to_seconds(gpu.length);
    if (gpu.cooled && !contradiction(tree.meters()[meter], meter, watts)) learn(meter, gpu.energy, gpu.length, tree);
    gpu = {{}, {}, true};
}

void BaselineLearner::learn_from_window(MeterTree& tree) {
    std::vector<bool> has_fault(watts_.size());
    for (const std::size_t meter : tree.inner_first()) {
        const MeterInfo& info = tree.meters()[meter];
        const bool is_known = window_.known[meter] >= window_.length;
        const double watts = to_joules(window_.energy[meter]) / to_seconds(window_.length);
        if (has_fault[meter] || (is_known && contradiction(info, meter, watts))) {
            // The meter around it reads the fault too.
            if (info.parent) has_fault[*info.parent] = true;
        } else if (is_known) {
            learn(meter, window_.energy[meter], window_.length, tree);
        }
    }
}

void BaselineLearner::learn(std::size_t meter, Microjoules energy, Duration length, MeterTree& tree) {
    auto& recent = watts_[meter];
    recent.push_back(static_cast<double>(energy.value) / static_cast<double>(length.count()));
    if (recent.size() > windows_kept) recent.pop_front();
    std::vector<double> sorted{recent.begin(), recent.end()};
    std::sort(sorted.begin(), sorted.end());
    tree.offer_baseline(meter, sorted[(sorted.size() - 1) / 2], BaselineOrigin::learned);
}

}  // namespace sjoule
