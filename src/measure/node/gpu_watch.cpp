#include "measure/node/gpu_watch.hpp"

namespace sjoule {
namespace {

// While NVML is closed, the latest reading can be from long before or after a row's end.
constexpr Duration gauge_valid_for = 5s;

// A mean over a small part of the span could be far from the mean over all of it.
std::optional<std::int64_t> mean_percent(const BusyTime& time, Duration span) {
    if (time.watched == Duration{} || time.watched * 10 < span * 9) return std::nullopt;
    return std::llround(100 * to_seconds(time.busy) / to_seconds(time.watched));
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

void GpuWatch::drop_all() {
    held_.clear();
    account_.holding.gpus.clear();
}

void GpuWatch::hide_activity(bool hidden) {
    activity_hidden_ = hidden;
    if (!hidden) return;
    for (auto& [position, held] : held_) {
        held.usage.busy = held.usage.watched = held.usage.sm_busy = held.usage.sm_watched = {};
        held.usage.peak_memory_bytes.reset();
        held.since_row = {};
    }
}

void GpuWatch::note_process_activity(std::size_t gpu, std::optional<double> share) {
    if (const auto held = held_.find(gpu); held != held_.end()) held->second.process_activity = share;
}

void GpuWatch::post_activity(MonoTime from, MonoTime to, const GpuHistory& history) {
    auto& by_meter = account_.holding.gpu_activity;
    by_meter.clear();
    std::set<std::size_t> unknown;
    for (const auto& [position, held] : held_) {
        const double size = hardware_.found.gpus[position].share;
        std::optional<double> activity = held.process_activity;
        // A slice or a die has figures of its own.
        if (size < 1 && !activity_hidden_) {
            const auto [kernels, multiprocessors] = history.between(held.usage.uuid, from, to);
            const BusyTime& time = multiprocessors.watched > Duration{} ? multiprocessors : kernels;
            if (time.watched > Duration{}) activity = to_seconds(time.busy) / to_seconds(time.watched);
        }
        if (activity) {
            by_meter[held.meter] += size * *activity;
        } else {
            unknown.insert(held.meter);
        }
    }
    for (const std::size_t meter : unknown) by_meter.erase(meter);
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

std::optional<std::int64_t> GpuWatch::memory_of(const Held& held, const GpuActivities& activities) const {
    const auto found = activities.find(held.usage.uuid);
    return found == activities.end() || activity_hidden_ ? std::nullopt : found->second.memory_bytes;
}

std::vector<GpuUsage> GpuWatch::publish(MonoTime from, MonoTime to, const MeterTree& tree, const GpuHistory& history) {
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
        if (of_board > 0 && !activity_hidden_) {
            raise_to(gpu.peak_memory_bytes, memory_of(held, history.latest()));
            const auto [kernels, multiprocessors] = history.between(gpu.uuid, from, to);
            gpu.busy += kernels.busy;
            gpu.watched += kernels.watched;
            gpu.sm_busy += multiprocessors.busy;
            gpu.sm_watched += multiprocessors.watched;
            held.since_row.kernels += kernels;
            held.since_row.multiprocessors += multiprocessors;
        }
        all.push_back(gpu);
        all.back().share = size;
    }
    return all;
}

// A gauge describes the hardware and not a job's work, so a job with shards gets it too.
void GpuWatch::write_gauges(SeriesWriter& series, Held& held, MonoTime at, const GpuActivities& activities) {
    const auto found = activities.find(held.usage.uuid);
    const bool is_current =
        found != activities.end() && std::chrono::abs(found->second.read_at - at) <= gauge_valid_for;
    for (const Measure& measure : measures) {
        const auto value = is_current ? found->second.gauges.at(measure.number) : std::nullopt;
        if (value) held.gauges.insert(measure.metric);
        if (held.gauges.contains(measure.metric)) series.add_level(measure.metric, held.usage.uuid, value);
    }
}

void GpuWatch::write_row(SeriesWriter& series, MonoTime from, MonoTime to, const GpuActivities& activities) {
    const Duration span = to - from;
    for (auto& [position, held] : held_) {
        const auto [kernels, multiprocessors] = std::exchange(held.since_row, {});
        const std::string& uuid = held.usage.uuid;
        series.add_level(Metric::gpu_busy_percent, uuid, mean_percent(kernels, span));
        series.add_level(Metric::gpu_memory_bytes, uuid, memory_of(held, activities));
        if (held.usage.sm_watched > Duration{})
            series.add_level(Metric::gpu_sm_percent, uuid, mean_percent(multiprocessors, span));
        write_gauges(series, held, to, activities);
    }
}

}  // namespace sjoule
