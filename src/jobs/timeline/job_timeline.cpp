#include "jobs/timeline/job_timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/model/quantities.hpp"
#include "jobs/timeline/power_stack.hpp"
#include "jobs/timeline/step_lanes.hpp"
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

// The sum over the nodes that were read.
struct Traffic {
    Cells cells;
    std::vector<std::size_t> nodes_read;

    explicit Traffic(const Grid& grid) : cells{grid.cells()}, nodes_read(grid.cells()) {}

    void add(const Grid& grid, const Series* series) {
        if (series == nullptr) return;
        const Cells node = grid.resample(*series);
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
        : grid_{grid}, node_count_{nodes.size()}, power_{grid}, read_{grid}, written_{grid} {
        std::set<Count> limits;
        for (const HeldNode& node : nodes) {
            if (node.memory_limit_bytes) limits.insert(node.memory_limit_bytes);
        }
        memory_limit_ = if_all_same(limits);
        memory_as_share_ = limits.size() > 1;
        if (memory_as_share_) memory_ = {"nodes", 5};
    }

    void add(const HeldNode& node, const std::vector<Series>& series) {
        const int colour = nodes_added_++;
        const auto add_to = [&](TraceGroup& group, Metric metric, Real factor) {
            const Series* found = find_series(series, metric);
            if (found != nullptr && factor) group.add(node.name, colour, grid_.thin(grid_.resample(*found), *factor));
        };
        const Cells node_power = power_.add_node(series);
        if (node_count_ > 1) node_power_.add(node.name, colour, grid_.thin(node_power));
        add_to(cpu_, Metric::cpu_milliseconds, node.cpus > 0 ? Real{0.1 / *node.cpus} : std::nullopt);
        const Real percent_per_byte =
            node.memory_limit_bytes > 0 ? Real{100 / static_cast<double>(*node.memory_limit_bytes)} : std::nullopt;
        add_to(memory_, Metric::memory_bytes, memory_as_share_ ? percent_per_byte : 1);
        read_.add(grid_, find_series(series, Metric::read_bytes));
        written_.add(grid_, find_series(series, Metric::write_bytes));
        for (std::size_t gpu = 0; gpu < node.gpus.size(); ++gpu) add_gpu(node, gpu, series);
    }

    [[nodiscard]] std::vector<Panel> finish(const Job& job, double gpu_threshold_watts) const {
        std::vector<Panel> panels;
        const auto add = [&](Panel panel, const auto& source, Measure measure) {
            source.draw(panel);
            if (panel.traces.empty()) return;
            fit_to_axis(panel, measure);
            panels.push_back(std::move(panel));
        };
        const std::string_view estimate = estimate_remark(job.used.energy);
        add({"power", remarked("Power", estimate), {}}, power_, Measure::watts);
        add({"node_power", remarked("Power per node", estimate), {}}, node_power_, Measure::watts);
        add({"gpu_power",
             remarked("Power per GPU", gpus_modelled_ ? "estimated" : ""),
             {},
             {},
             gpu_levels(gpu_threshold_watts)},
            gpu_power_, Measure::watts);
        add({"gpu_use", "GPU use", {}}, gpu_use_, Measure::percent);
        add({"gpu_memory", "GPU memory", {}}, gpu_memory_, Measure::bytes);
        add({"cpu", "CPU use, of the CPUs held", {}}, cpu_, Measure::percent);
        add(memory_panel(job), memory_, memory_as_share_ ? Measure::percent : Measure::bytes);
        add({"io", "I/O of files, pipes and sockets", {}}, *this, Measure::bytes_per_second);
        return panels;
    }

    void draw(Panel& io) const {
        const auto add = [&](const char* label, int colour, const Traffic& traffic) {
            const auto& counts = traffic.nodes_read;
            if (std::all_of(counts.begin(), counts.end(), [](std::size_t count) { return count == 0; })) return;
            io.traces.push_back(line_of(label, colour, grid_.thin(traffic.cells)));
            for (std::size_t cell = 2; cell + 2 < counts.size(); ++cell) {
                if (counts[cell] > 0 && counts[cell] < node_count_)
                    io.note = "Of the nodes that were read at each time.";
            }
        };
        add("read", 0, read_);
        add("written", 1, written_);
    }

private:
    void add_gpu(const HeldNode& node, std::size_t index, const std::vector<Series>& series) {
        const GpuUsage& gpu = node.gpus[index];
        const std::string label = (node_count_ > 1 ? node.name + " " : "") + node.gpu_name(index);
        const int colour = gpus_added_++;
        const auto add_to = [&](TraceGroup& group, Metric metric, const std::string& device, double factor) {
            if (const Series* found = find_series(series, metric, device))
                group.add(label, colour, grid_.thin(grid_.resample(*found), factor));
        };
        add_to(gpu_power_, Metric::gpu_joules, gpu.meter, node.part_of_board(index));
        add_to(gpu_use_, Metric::gpu_busy_percent, gpu.uuid, 1);
        add_to(gpu_memory_, Metric::gpu_memory_bytes, gpu.uuid, 1);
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

    [[nodiscard]] Panel memory_panel(const Job& job) const {
        Panel panel{"memory", node_count_ > 1 ? "Memory per node" : "Memory", {}};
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
    TraceGroup gpu_use_{"GPUs", 15};
    TraceGroup gpu_memory_{"GPUs", 512.0 * bytes_per_mib};
    TraceGroup cpu_{"nodes", 10};
    TraceGroup memory_{"nodes", 256.0 * bytes_per_mib};
    Traffic read_;
    Traffic written_;
    Count memory_limit_;
    bool memory_as_share_ = false;
    std::set<Real> gpu_shares_;
    std::set<Real> gpu_limits_;
    bool gpus_modelled_ = false;
};

// From the job's start to its end, with whatever the nodes missed. A running job's ends at its last point.
std::pair<WallTime, WallTime> life_of(const JobFacts& job, const std::vector<HeldNode>& nodes, const HeldNode& latest,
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
    const auto latest =
        std::max_element(nodes.begin(), nodes.end(), [](auto& a, auto& b) { return a.until < b.until; });
    const std::vector<Series> its_series = read(*latest);
    const auto [start, end] = life_of(job.job, nodes, *latest, its_series);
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
    return timeline;
}

}  // namespace sjoule
