#pragma once

#include <algorithm>
#include <deque>

#include "jobs/timeline/load.hpp"
#include "support/examples.hpp"

namespace sjoule::test {

// A job and its nodes' series, with a point each second from noon.
class RecordedJob {
public:
    explicit RecordedJob(int seconds) : seconds_{seconds} {
        job.id = JobId{7};
        job.start = noon;
        job.end = noon + seconds * 1s;
        job.elapsed_seconds = seconds;
    }

    NodeUsage& add_node(const std::string& name) {
        job.hosts.push_back(name);
        NodeUsage& usage = parts_.emplace_back(part(name));
        usage.until = noon + seconds_ * 1s;
        return usage;
    }

    // To the latest node. `value_at` gives the point that ends that second.
    void add(Metric metric, const std::function<Count(int)>& value_at, const std::string& device = "") {
        Series& series = series_[parts_.back().node].emplace_back(Series{metric, device, noon, {}});
        for (int second = 0; second < seconds_; ++second)
            series.points.push_back({noon + (second + 1) * 1s, value_at(second)});
    }

    void add(Metric metric, std::int64_t value, const std::string& device = "") {
        add(metric, [&](int) { return value; }, device);
    }

    // One that idles at 50 W and is limited to 400 W.
    GpuUsage& add_gpu(int index, std::int64_t watts, std::int64_t busy_percent) {
        GpuUsage& gpu = parts_.back().gpus.emplace_back();
        gpu.uuid = gpu.meter = "GPU-" + std::to_string(index);
        gpu.slurm_index = index;
        gpu.idle_watts = 50;
        gpu.limit_watts = 400;
        add(Metric::gpu_joules, watts, gpu.meter);
        add(Metric::gpu_busy_percent, busy_percent, gpu.uuid);
        job.gpu_count = job.gpu_count.value_or(0) + 1;
        return gpu;
    }

    [[nodiscard]] Timeline timeline() const { return timeline_of(job, held(), reader(), 100); }

    [[nodiscard]] JobLoad load(const std::string& silent_node = "") const {
        std::set<std::string> answered{job.hosts.begin(), job.hosts.end()};
        answered.erase(silent_node);
        return load_of(job, held(), {answered, reader(), 1s}, 100);
    }

    Job job;

private:
    [[nodiscard]] std::vector<HeldNode> held() const {
        std::vector<const NodeUsage*> parts;
        parts.reserve(parts_.size());
        for (const NodeUsage& usage : parts_) parts.push_back(&usage);
        return held_nodes(parts, job);
    }

    [[nodiscard]] ReadSeries reader() const {
        return [this](const HeldNode& node) { return series_.at(node.name); };
    }

    int seconds_;
    std::deque<NodeUsage> parts_;
    std::map<std::string, std::vector<Series>> series_;
};

inline Panel panel_of(const Timeline& timeline, std::string_view id) {
    const auto found =
        std::find_if(timeline.panels.begin(), timeline.panels.end(), [&](auto& each) { return each.id == id; });
    return timeline.panels.at(static_cast<std::size_t>(found - timeline.panels.begin()));
}

}  // namespace sjoule::test
