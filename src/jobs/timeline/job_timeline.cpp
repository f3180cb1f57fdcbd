#include "jobs/timeline/job_timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/model/quantities.hpp"
#include "jobs/timeline/power_stack.hpp"
#include "jobs/timeline/trace_group.hpp"

namespace sjoule {
namespace {

template <class T>
std::optional<T> if_all_same(const std::set<std::optional<T>>& values) {
    return values.size() == 1 ? *values.begin() : std::nullopt;
}

std::string remarked(const std::string& title, std::string_view remark) {
    return remark.empty() ? title : fmt::format("{}, {}", title, remark);
}

constexpr MeasureUnit watts_unit = measure_of(Metric::gpu_joules).unit;
constexpr MeasureUnit percent_unit{"%", AxisScale::percent};

// The sum over the nodes that were read.
struct NodeSum {
    Cells cells;
    std::vector<std::size_t> nodes_read;

    explicit NodeSum(const Grid& grid) : cells{grid.cells()}, nodes_read(grid.cells()) {}

    void add(const Grid& grid, const Series& series) {
        const Cells node = grid.resample(series);
        for (std::size_t cell = 0; cell < grid.cells(); ++cell) {
            if (!grid.is_read(node, cell)) continue;
            cells.amounts[cell] += node.amounts[cell];
            cells.known_seconds[cell] = grid.length(cell);
            ++nodes_read[cell];
        }
    }
};

class JobPanels {
public:
    JobPanels(const Grid& grid, const std::vector<HeldNode>& nodes)
        : grid_{grid}, node_count_{nodes.size()}, power_{grid} {
        std::set<Count> limits;
        for (const HeldNode& node : nodes) {
            if (node.memory_limit_bytes) limits.insert(node.memory_limit_bytes);
        }
        memory_limit_ = if_all_same(limits);
        memory_as_share_ = limits.size() > 1;
        if (memory_as_share_) node_lines_.try_emplace(Metric::memory_bytes, "nodes", 5);
        for (const Measure& measure : measures) {
            if (measure.graph.style == GraphStyle::sum) sums_.try_emplace(measure.metric, grid);
            if (measure.graph.style != GraphStyle::lines) continue;
            const bool of_gpu = measure.of == MeasureOf::gpu;
            (of_gpu ? gpu_lines_ : node_lines_)
                .try_emplace(measure.metric, of_gpu ? "GPUs" : "nodes", measure.graph.tolerance);
        }
    }

    void add(const HeldNode& node, const std::vector<Series>& series) {
        const int colour = nodes_added_++;
        const Cells node_power = power_.add_node(series);
        if (node_count_ > 1) node_power_.add(node.name, colour, grid_.thin(node_power));
        for (auto& [metric, group] : node_lines_) {
            const Series* found = find_series(series, metric);
            if (const Real factor = factor_on(node, metric); found != nullptr && factor)
                group.add(node.name, colour, grid_.thin(grid_.resample(*found), *factor));
        }
        for (auto& [metric, sum] : sums_) {
            if (const Series* found = find_series(series, metric)) sum.add(grid_, *found);
        }
        for (std::size_t gpu = 0; gpu < node.gpus.size(); ++gpu) add_gpu(node, gpu, series);
    }

    [[nodiscard]] std::vector<Panel> finish(const Job& job, double gpu_threshold_watts) const {
        std::vector<Panel> panels;
        const auto add = [&](Panel panel, const auto& source, const MeasureUnit& unit) {
            source.draw(panel);
            if (panel.traces.empty()) return;
            fit_to_axis(panel, unit);
            panels.push_back(std::move(panel));
        };
        const std::string_view estimate = estimate_remark(job.used.energy);
        add({"power", remarked("Power", estimate), {}}, power_, watts_unit);
        add({"node_power", remarked("Power per node", estimate), {}}, node_power_, watts_unit);
        const std::string gpu_title = remarked("Power per GPU", gpus_modelled_ ? "estimated" : "");
        add({"gpu_power", gpu_title, {}, {}, gpu_levels(gpu_threshold_watts)}, gpu_power_, watts_unit);
        for (const auto* lines : {&gpu_lines_, &node_lines_}) {
            for (const auto& [metric, group] : *lines)
                add(empty_panel(metric, job), group, is_share(metric) ? percent_unit : measure_of(metric).unit);
        }
        add({"io", "I/O of files, pipes and sockets", {}}, *this, measure_of(Metric::read_bytes).unit);
        return panels;
    }

    void draw(Panel& io) const {
        for (int next_colour = 0; const auto& [metric, sum] : sums_) {
            const int colour = next_colour++;
            const auto& counts = sum.nodes_read;
            if (std::ranges::all_of(counts, [](std::size_t count) { return count == 0; })) continue;
            io.traces.push_back(line_of(std::string{measure_of(metric).graph.label}, colour, grid_.thin(sum.cells)));
            for (std::size_t cell = 2; cell + 2 < counts.size(); ++cell) {
                if (counts[cell] > 0 && counts[cell] < node_count_)
                    io.note = "Of the nodes that were read at each time.";
            }
        }
    }

private:
    // Such a metric is drawn as a percentage of what the job holds on each node.
    [[nodiscard]] bool is_share(Metric metric) const {
        return metric == Metric::cpu_milliseconds || (metric == Metric::memory_bytes && memory_as_share_);
    }

    [[nodiscard]] Real factor_on(const HeldNode& node, Metric metric) const {
        const double factor = measure_of(metric).unit.factor;
        if (!is_share(metric)) return factor;
        const double held = metric == Metric::cpu_milliseconds
                                ? node.cpus.value_or(0)
                                : static_cast<double>(node.memory_limit_bytes.value_or(0));
        return held > 0 ? Real{100 * factor / held} : std::nullopt;
    }

    void add_gpu(const HeldNode& node, std::size_t index, const std::vector<Series>& series) {
        const GpuUsage& gpu = node.gpus[index];
        const std::string label = (node_count_ > 1 ? node.name + " " : "") + node.gpu_name(index);
        const int colour = gpus_added_++;
        const auto add_to = [&](TraceGroup& group, Metric metric, const std::string& device, double factor) {
            if (const Series* found = find_series(series, metric, device))
                group.add(label, colour, grid_.thin(grid_.resample(*found), factor));
        };
        add_to(gpu_power_, Metric::gpu_joules, gpu.meter, node.part_of_board(index));
        for (auto& [metric, group] : gpu_lines_) add_to(group, metric, gpu.uuid, measure_of(metric).unit.factor);
        gpu_shares_.emplace(gpu.share);
        gpu_limits_.insert(gpu.limit_watts);
        gpus_modelled_ = gpus_modelled_ || gpu.modelled;
    }

    [[nodiscard]] std::vector<Level> gpu_levels(double threshold_watts) const {
        std::vector<Level> levels;
        // The site's threshold is for a whole board.
        if (const double watts = threshold_watts * if_all_same(gpu_shares_).value_or(0); watts > 0) {
            levels.push_back({fmt::format("site's threshold {:.0f} W", watts), watts});
        }
        if (const Real limit = if_all_same(gpu_limits_))
            levels.push_back({fmt::format("limit {:.0f} W", *limit), *limit});
        return levels;
    }

    [[nodiscard]] Panel empty_panel(Metric metric, const Job& job) const {
        const MeasureGraph& graph = measure_of(metric).graph;
        Panel panel{std::string{graph.panel}, std::string{graph.label}, {}};
        if (metric != Metric::memory_bytes) return panel;
        if (node_count_ > 1) panel.title += " per node";
        if (job.used.memory.oom_kills > 0) panel.note = "It ran out of memory, which can happen between two readings.";
        if (memory_as_share_) panel.levels = {{"each node's limit", 100}};
        if (memory_limit_)
            panel.levels = {{"limit " + format_bytes(*memory_limit_), static_cast<double>(*memory_limit_)}};
        return panel;
    }

    const Grid& grid_;
    std::size_t node_count_;
    int nodes_added_ = 0;
    int gpus_added_ = 0;
    PowerStack power_;
    TraceGroup node_power_{"nodes", 5};
    TraceGroup gpu_power_{"GPUs", 10};
    std::map<Metric, TraceGroup> gpu_lines_;
    std::map<Metric, TraceGroup> node_lines_;
    std::map<Metric, NodeSum> sums_;
    Count memory_limit_;
    bool memory_as_share_ = false;
    std::set<Real> gpu_shares_;
    std::set<Real> gpu_limits_;
    bool gpus_modelled_ = false;
};

// From the job's start to its end, with whatever the nodes missed. A running job's ends at its last point.
std::pair<WallTime, WallTime> life_of(const JobRecord& job, const std::vector<HeldNode>& nodes, const HeldNode& latest,
                                      const std::vector<Series>& its_series) {
    WallTime start = latest.from;
    for (const HeldNode& node : nodes) start = std::min(start, node.from);
    if (job.start && start - *job.start > edge_slack) start = *job.start;
    const double seconds = job.elapsed_seconds.value_or(0) + job.suspended_seconds.value_or(0);
    const WallTime by_slurm = job.end.value_or(job.start.value_or(start) + std::llround(seconds * 1000) * 1ms);
    if (by_slurm - latest.until > edge_slack) return {start, by_slurm};
    WallTime last_point = start;
    for (const Series& series : its_series) last_point = std::max(last_point, series.end());
    return {start, job.end ? latest.until : last_point};
}

}  // namespace

Timeline timeline_of(const Job& job, const std::vector<HeldNode>& nodes, const ReadSeries& read,
                     double gpu_threshold_watts) {
    if (nodes.empty()) return {};
    const auto latest = std::ranges::max_element(nodes, {}, &HeldNode::until);
    const std::vector<Series> its_series = read(*latest);
    const auto [start, end] = life_of(job, nodes, *latest, its_series);
    if (end <= start) return {};

    // Each node's and GPU's slices are kept until all have been seen.
    constexpr std::size_t most_slices = 1000;
    constexpr std::size_t most_kept = 2'000'000;
    const std::size_t members = std::max(nodes.size(), job.gpus.size());
    const Grid grid{start, end, interval_of(its_series), std::clamp<std::size_t>(most_kept / members, 50, most_slices)};
    JobPanels panels{grid, nodes};
    for (const HeldNode& node : nodes) panels.add(node, &node == &*latest ? its_series : read(node));

    Timeline timeline{start, grid.slice_edges(), panels.finish(job, gpu_threshold_watts), {}};
    if (timeline.panels.empty()) return {};
    timeline.steps = lay_out_steps(job.steps, start, timeline.seconds());
    timeline.phases = lay_out_phases(job, start, timeline.seconds());
    return timeline;
}

}  // namespace sjoule
