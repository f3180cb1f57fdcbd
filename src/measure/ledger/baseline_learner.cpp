#include "measure/ledger/baseline_learner.hpp"

#include <algorithm>

namespace sjoule {

constexpr std::size_t windows_kept = 9;

BaselineLearner::BaselineLearner(std::size_t meters, int cores, Duration window)
    : cores_{cores}, window_length_{window}, watts_(meters), free_gpus_(meters) {
    start_window();
}

void BaselineLearner::start_window() {
    window_ = {{}, {}, false, std::vector<Microjoules>(watts_.size()), std::vector<Duration>(watts_.size())};
}

void BaselineLearner::remember(std::size_t meter, double watts) {
    if (watts_.at(meter).empty()) watts_[meter].assign(2, watts);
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
    const bool quiet = !window_.gpu_was_busy && busy_cores < std::clamp(0.02 * cores_, 0.25, 0.75);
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
    if (gpu.cooled) learn(meter, gpu.energy, gpu.length, tree);
    gpu = {{}, {}, true};
}

void BaselineLearner::learn_from_window(MeterTree& tree) {
    for (std::size_t meter = 0; meter < watts_.size(); ++meter) {
        if (window_.known[meter] >= window_.length) learn(meter, window_.energy[meter], window_.length, tree);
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
