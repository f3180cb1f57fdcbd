#include "carbon/planner/recent_load.hpp"

#include <algorithm>

namespace sjoule {
namespace {

constexpr std::chrono::days load_memory{3};

}  // namespace

void MovingAverage::observe(double level, WallTime now) {
    const double memory_seconds = to_seconds(load_memory);
    const double seconds = std::clamp(to_seconds(now - last_.value_or(now)), 1.0, memory_seconds);
    last_ = now;
    seconds_seen_ = std::min(seconds_seen_ + seconds, memory_seconds);
    value_ += (level - value_) * seconds / seconds_seen_;
}

double PastWork::share_of(const PartitionSize& size, WallTime now) const {
    if (first_start >= now) return 0;
    // A few busy hours do not show that a partition is always full.
    const double seconds = std::clamp(to_seconds(now - first_start), to_seconds(24h), to_seconds(history_reach));
    const auto part = [&](double held, std::int64_t all) {
        return all > 0 ? held / static_cast<double>(all) / seconds : 0;
    };
    return std::max({part(cpu_seconds, size.cpus), part(gpu_seconds, size.gpus),
                     size.whole_nodes ? part(node_seconds, size.nodes) : 0});
}

void RecentLoad::observe(const LoadSample& sample, WallTime now, PartitionLoad& load) {
    ordinary_.observe(sample.ordinary, now);
    load.usual_share = ordinary_.value();

    // The history keeps a quiet weekend, or a hub that has just started, from hiding a full partition.
    busy_.observe(sample.running, now);
    load.usual_busy_share = std::max(busy_.value(), sample.past);
    wanted_.observe(std::min(sample.running + sample.queued, 1.0), now);
    load.usual_wanted_share = wanted_.value();

    if (sample.off > 0) last_seen_off_ = now;
    const bool powers_down = last_seen_off_ && now - *last_seen_off_ <= load_memory;
    load.awake_share = powers_down ? std::optional{1 - sample.off} : std::nullopt;
}

}  // namespace sjoule
