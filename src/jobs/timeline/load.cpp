#include "jobs/timeline/load.hpp"

#include <algorithm>

#include "core/model/hostlist.hpp"

namespace sjoule {
namespace {

Real times(Real value, double factor) { return value ? Real{*value * factor} : std::nullopt; }

// A rate for a series of amounts, and a mean for one of levels. It is unknown if the last point is a gap.
Real lately(const Series* series) {
    if (series == nullptr) return std::nullopt;
    const auto& points = series->points;
    double amount = 0;
    Duration span{};
    for (std::size_t end = points.size(); end > 0 && points[end - 1].value && span < load_window - 100ms; --end) {
        const Duration length = points[end - 1].end - (end > 1 ? points[end - 2].end : series->start);
        const auto value = static_cast<double>(*points[end - 1].value);
        amount += is_amount(series->metric) ? value : value * to_seconds(length);
        span += length;
    }
    return span > Duration{} ? Real{amount / to_seconds(span)} : std::nullopt;
}

Count last_level(const Series* series) {
    return series != nullptr && !series->points.empty() ? series->points.back().value : std::nullopt;
}

// The node meter holds whatever a meter inside it missed.
Real node_watts(const std::vector<Series>& series) {
    Real watts;
    bool complete = true;
    bool whole = false;
    for (const Series& each : series) {
        if (!is_energy(each.metric)) continue;
        const Real part = lately(&each);
        add_known(watts, part);
        complete = complete && part;
        whole = whole || (part && each.metric == Metric::rest_joules);
    }
    return complete || whole ? watts : std::nullopt;
}

// Until its first point, a job has only its totals, which then are just as recent.
std::vector<Series> totals_as_series(const HeldNode& node) {
    const NodeUsage& usage = *node.parts.back();
    std::vector<Series> all;
    const auto add = [&](Metric metric, const std::string& device, Count value) {
        all.push_back({metric, device, usage.first_seen, {{usage.until, value}}});
    };
    const Duration length = usage.until - usage.first_seen;
    const auto if_covered = [&](std::optional<Microjoules> energy, Duration covered) {
        return energy && covered >= length * 9 / 10 ? Count{whole_joules(*energy)} : std::nullopt;
    };
    add(Metric::rest_joules, "", if_covered(usage.energy.total(), usage.energy.covered));
    for (std::size_t i = 0; i < node.gpus.size(); ++i) {
        const GpuUsage& gpu = node.gpus[i];
        const Count joules = if_covered(gpu.energy, gpu.metered);
        if (joules)
            add(Metric::gpu_joules, gpu.meter, std::llround(static_cast<double>(*joules) / node.part_of_board(i)));
        if (gpu.watched > Duration{}) add(Metric::gpu_busy_percent, gpu.uuid, gpu.busy * 100 / gpu.watched);
        add(Metric::gpu_memory_bytes, gpu.uuid, gpu.peak_memory_bytes);
    }
    const Consumption& used = usage.consumption;
    if (used.cpu_time) add(Metric::cpu_milliseconds, "", *used.cpu_time / 1ms);
    add(Metric::memory_bytes, "", used.peak_memory_bytes);
    add(Metric::read_bytes, "", used.read_bytes);
    add(Metric::write_bytes, "", used.write_bytes);
    return all;
}

GpuLoad gpu_load(const HeldNode& node, std::size_t index, const std::vector<Series>& series) {
    const GpuUsage& gpu = node.gpus[index];
    GpuLoad load;
    load.name = node.gpu_name(index);
    load.uuid = gpu.uuid;
    load.index = gpu.slurm_index;
    if (!gpu.model.empty()) load.model = gpu.model;
    load.watts =
        rounded(times(lately(find_series(series, Metric::gpu_joules, gpu.meter)), node.part_of_board(index)), 1);
    if (gpu.energy && gpu.metered >= 1s)
        load.mean_watts = rounded(static_cast<double>(whole_joules(*gpu.energy)) / to_seconds(gpu.metered), 1);
    load.idle_watts = rounded(gpu.idle_watts, 1);
    load.limit_watts = rounded(gpu.limit_watts, 1);
    load.share = rounded(gpu.share, 4);
    if (load.watts || load.mean_watts) load.quality = gpu.quality();
    load.utilization = rounded(times(lately(find_series(series, Metric::gpu_busy_percent, gpu.uuid)), 0.01), 2);
    load.memory_bytes = last_level(find_series(series, Metric::gpu_memory_bytes, gpu.uuid));
    return load;
}

NodeLoad node_load(const HeldNode& node, const LoadSource& source) {
    const NodeUsage& usage = *node.parts.back();
    const bool current = source.answered.contains(node.name);
    std::vector<Series> series = current ? source.read_latest(node) : std::vector<Series>{};
    // Newer points can be waiting in the node's spool, and older ones must not pass for them.
    const WallTime oldest = usage.until - std::chrono::ceil<std::chrono::milliseconds>(2 * source.interval + 2s);
    std::erase_if(series, [&](const Series& each) { return each.end() < oldest; });
    const bool is_young = current && series.empty() && usage.first_seen >= oldest;
    if (is_young && usage.until - usage.first_seen >= 1s) series = totals_as_series(node);

    NodeLoad load;
    load.name = node.name;
    if (current) load.time = series.empty() ? usage.until : series.front().end();
    // An agent that met the job part-way knows neither its GPUs nor its earlier steps.
    if (usage.gpus.size() == node.gpus.size())
        load.watts = rounded(is_young ? lately(find_series(series, Metric::rest_joules)) : node_watts(series), 1);
    for (std::size_t i = 0; i < quality_names.size(); ++i) {
        if (load.watts && usage.energy.by_quality.at(i)) load.quality = static_cast<Quality>(i);
    }
    load.cpus = rounded(node.cpus, 2);
    if (node.cpus > 0 && usage.saw_prolog && !usage.shortfall) {
        const Real milliseconds = lately(find_series(series, Metric::cpu_milliseconds));
        load.cpu_utilization = rounded(times(milliseconds, 0.001 / *node.cpus), 4);
    }
    load.memory_bytes = last_level(find_series(series, Metric::memory_bytes));
    load.memory_limit_bytes = node.memory_limit_bytes;
    load.read_bytes_per_second = rounded(lately(find_series(series, Metric::read_bytes)), 0);
    load.write_bytes_per_second = rounded(lately(find_series(series, Metric::write_bytes)), 0);
    for (std::size_t gpu = 0; gpu < node.gpus.size(); ++gpu) load.gpus.push_back(gpu_load(node, gpu, series));
    return load;
}

}  // namespace

JobLoad load_of(const Job& job, const std::vector<HeldNode>& nodes, const LoadSource& source,
                double gpu_threshold_watts) {
    JobLoad load{job, {}, {}, gpu_threshold_watts, {}, {}, job.policy};
    std::set<std::string> unheard{job.hosts.begin(), job.hosts.end()};
    for (const HeldNode& node : nodes) {
        load.nodes.push_back(node_load(node, source));
        unheard.erase(node.name);
    }
    for (const std::string& name : unheard) load.nodes.emplace_back().name = name;
    std::stable_sort(load.nodes.begin(), load.nodes.end(), [](auto& a, auto& b) { return host_order(a.name, b.name); });
    if (std::ranges::all_of(load.nodes, [](const NodeLoad& node) { return node.watts.has_value(); })) {
        for (const NodeLoad& node : load.nodes) add_known(load.watts, node.watts);
        load.watts = rounded(load.watts, 1);
        if (load.watts) load.quality = job.used.energy.quality;
    }
    load.verdict = judge_load(load);
    return load;
}

}  // namespace sjoule
