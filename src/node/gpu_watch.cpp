#include "node/gpu_watch.hpp"

namespace sjoule {
namespace {

void add_time(Duration span, std::optional<double> share, Duration& busy, Duration& watched) {
    if (!share) return;
    watched += span;
    busy += std::chrono::duration_cast<Duration>(span * *share);
}

std::optional<std::int64_t> percent(std::optional<double> share) {
    return share ? std::optional<std::int64_t>{std::llround(*share * 100)} : std::nullopt;
}

// A mean over the run, as its energy is. A moment's overlap, as one job ends and the next begins, is no sharing.
double own_part_of(const MeterAccount& line) {
    if (line.lost_to_others < 2s) return 1;
    return 1 - to_seconds(line.lost_to_others) / to_seconds(std::max(line.involved, line.lost_to_others + 1s));
}

}  // namespace

void GpuWatch::hold(std::size_t gpu, double fraction, std::optional<int> slurm_index) {
    const GpuDevice& device = hardware_.found.gpus.at(gpu);
    Held& held = held_[gpu];
    held.meter = hardware_.meter_of(device);
    held.usage.uuid = device.uuid;
    held.usage.model = device.model;
    held.usage.meter = device.meter;
    held.usage.modelled = hardware_.found.meters.at(held.meter)->info().modelled;
    held.usage.slurm_index = slurm_index;
    held.usage.share = device.share * fraction;
    double& of_board = account_.holding.gpus[held.meter] = 0;
    for (const auto& [position, other] : held_) of_board += other.meter == held.meter ? other.usage.share : 0;
}

void GpuWatch::hide_activity(bool hidden) {
    activity_hidden_ = hidden;
    if (!hidden) return;
    for (auto& [position, held] : held_) {
        held.usage.busy = held.usage.watched = held.usage.sm_busy = held.usage.sm_watched = {};
        held.usage.peak_memory_bytes.reset();
    }
}

void GpuWatch::resume(const std::vector<GpuUsage>& earlier) {
    for (auto& [position, held] : held_) {
        held.board_energy = account_.by_meter[held.meter].energy;
        const auto same = std::ranges::find(earlier, held.usage.uuid, &GpuUsage::uuid);
        if (same == earlier.end()) continue;
        // What is published has the share less that of others under MPS.
        const double share = held.usage.share;
        held.usage = *same;
        held.usage.share = share;
    }
}

std::set<std::size_t> GpuWatch::meters_of(const std::vector<int>& slurm_indices) const {
    std::set<std::size_t> meters;
    for (const auto& [position, held] : held_) {
        if (std::find(slurm_indices.begin(), slurm_indices.end(), held.usage.slurm_index) != slurm_indices.end()) {
            meters.insert(held.meter);
        }
    }
    return meters;
}

GpuActivity GpuWatch::activity_of(const Held& held, const GpuActivities& activities) const {
    const auto found = activities.find(held.usage.uuid);
    return found == activities.end() || activity_hidden_ ? GpuActivity{} : found->second;
}

std::vector<GpuUsage> GpuWatch::publish(Duration span, const MeterTree& tree, const GpuActivities& activities) {
    std::vector<GpuUsage> all;
    for (auto& [position, held] : held_) {
        GpuUsage& gpu = held.usage;
        const MeterAccount& line = account_.by_meter[held.meter];
        const double of_board = account_.holding.gpus.at(held.meter);
        if (line.known > gpu.metered) {
            const auto growth =
                static_cast<double>((line.energy - std::exchange(held.board_energy, line.energy)).value);
            add_known(gpu.energy,
                      std::optional{Microjoules{std::llround(growth * (of_board > 0 ? gpu.share / of_board : 1))}});
            gpu.metered = line.known;
        }
        // A command's share follows its processes, and says nothing of what it could have drawn.
        double size = account_.holding.reserved ? gpu.share : hardware_.found.gpus[position].share;
        if (of_board > 0.999) size *= own_part_of(line);
        gpu.idle_watts = tree.meters()[held.meter].idle_watts * size;
        if (const auto limit = hardware_.found.gpus[position].limit_watts) gpu.limit_watts = *limit * size;
        if (of_board > 0) {
            const GpuActivity activity = activity_of(held, activities);
            raise_to(gpu.peak_memory_bytes, activity.memory_bytes);
            add_time(span, activity.utilization, gpu.busy, gpu.watched);
            add_time(span, activity.sm_activity, gpu.sm_busy, gpu.sm_watched);
        }
        all.push_back(gpu);
        all.back().share = size;
    }
    return all;
}

void GpuWatch::write_levels(SeriesWriter& series, const GpuActivities& activities) const {
    for (const auto& [position, held] : held_) {
        const GpuActivity activity = activity_of(held, activities);
        const std::string& uuid = held.usage.uuid;
        series.add_level(Metric::gpu_busy_percent, uuid, percent(activity.utilization));
        series.add_level(Metric::gpu_memory_bytes, uuid, activity.memory_bytes);
        if (held.usage.sm_watched > Duration{})
            series.add_level(Metric::gpu_sm_percent, uuid, percent(activity.sm_activity));
    }
}

}  // namespace sjoule
