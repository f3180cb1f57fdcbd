#include "output/hdf5/job_archive.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "api/json/json.hpp"
#include "core/model/counters.hpp"
#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "output/hdf5/hdf5_file.hpp"
#include "output/hdf5/node_table.hpp"

namespace sjoule {
namespace {

using Attributes = Hdf5File::Attributes;

// Files outlive releases: add to the layout, and never rename or reinterpret anything in it.
constexpr std::int64_t layout_version = 1;

// Users and drivers choose these names, and a slash or a lone point would be a path.
std::string link_name(std::string_view text) {
    std::string name;
    for (const char letter : printable(text)) {
        name += letter == '/' || letter == '%' || text == "." ? percent_encoded({&letter, 1}, "") : std::string{letter};
    }
    return name.empty() ? "%" : name;
}

void add_known_text(Attributes& attributes, const char* name, const Text& text) {
    if (text) attributes.emplace_back(name, printable(*text));
}

Attributes about_job(const Job& job) {
    Attributes attributes{{"sjoule_layout", layout_version}};
    const EnergyFigures& energy = job.used.energy;
    const auto stamp = [](std::optional<WallTime> time) { return time ? Text{format_timestamp(*time)} : Text{}; };
    for (const auto& [name, text] : {std::pair{"id", id_text(job)},
                                     {"cluster", job.cluster},
                                     {"name", job.name},
                                     {"tag", job.tag},
                                     {"user", job.user},
                                     {"start", stamp(job.start)},
                                     {"end", stamp(job.end)},
                                     {"quality", text_of(energy.quality)},
                                     {"scope", text_of(energy.scope)}})
        add_known_text(attributes, name, text);
    attributes.emplace_back("joules", energy.joules.value_or(NAN));
    attributes.emplace_back("coverage", energy.coverage.value_or(NAN));
    attributes.emplace_back("work_units", job.work.units.value_or(NAN));
    attributes.emplace_back("joules_per_unit", job.work.joules_per_unit.value_or(NAN));
    if (const SavingFigures& saving = job.saving; saving.method) {
        add_known_text(attributes, "saving_method", text_of(saving.method));
        add_known_text(attributes, "saving_quality", text_of(saving.quality));
        for (const auto& [name, value] : {std::pair{"allowed_slowdown", saving.allowed_slowdown},
                                          {"slowdown", saving.slowdown},
                                          {"slowdown_error", saving.slowdown_error},
                                          {"slowdown_bound", saving.slowdown_bound},
                                          {"saved_joules", saving.joules},
                                          {"saved_joules_error", saving.joules_error}})
            attributes.emplace_back(name, value.value_or(NAN));
    }
    return attributes;
}

struct FiguresOfNode {
    EnergyFigures energy;
    std::vector<const GpuFigures*> gpus;
};

std::map<std::string_view, FiguresOfNode> figures_by_node(const Job& job) {
    std::map<std::string_view, FiguresOfNode> all;
    for (const NodeFigures& node : job.nodes) all[node.name].energy = node.used.energy;
    for (const GpuFigures& gpu : job.gpus) all[gpu.node].gpus.push_back(&gpu);
    return all;
}

class NodeWriter {
public:
    NodeWriter(Hdf5File& file, const Job& job, const std::string& node, const FiguresOfNode& figures)
        : file_{file}, job_{job}, node_{figures}, path_{"/nodes/" + link_name(node) + "/"} {}

    void write(NodeTable table) {
        file_.add_numbers(path_ + "time", table.end_unix_seconds, {{"unit", "s since 1970-01-01T00:00:00Z"}});
        file_.add_numbers(path_ + "seconds", table.seconds, {{"unit", "s"}});
        Attributes total = about(Metric::rest_joules, "");
        add_known_text(total, "scope", text_of(node_.energy.scope));
        file_.add_numbers(path_ + "power", table.watts, total);
        for (auto& [key, values] : table.columns) {
            const auto& [metric, device] = key;
            const Measure& measure = measure_of(metric);
            for (double& value : values) value *= measure.unit.factor;
            const bool has_devices = is_energy(metric) || !device.empty();
            file_.add_numbers(path_ + std::string{measure.dataset} + (has_devices ? "/" + link_name(device) : ""),
                              values, about(metric, device));
        }
    }

private:
    [[nodiscard]] Attributes about(Metric metric, const std::string& device) const {
        const Measure& measure = measure_of(metric);
        Attributes attributes{{"unit", std::string{measure.unit.symbol}}};
        const std::string meters = job_.sources.empty() ? "unknown" : fmt::format("{}", fmt::join(job_.sources, ", "));
        const std::string reader = measure.of == MeasureOf::gpu ? "GPU driver" : "kernel";
        attributes.emplace_back("source", is_energy(metric) ? meters : reader);
        auto quality = is_energy(metric) ? node_.energy.quality : Quality::measured;
        for (const GpuFigures* gpu : node_.gpus) {
            if (metric == Metric::gpu_joules && gpu->uuid == device) quality = gpu->quality;
        }
        attributes.emplace_back("quality", text_of(quality).value_or("unknown"));
        if (measure.of == MeasureOf::traffic) {
            const auto is_the_jobs = [&](const TrafficFigures& each) {
                return Traffic{each.network, each.device, {}}.name() == device && each.scope == TrafficScope::job;
            };
            attributes.emplace_back("scope", std::ranges::any_of(job_.traffic, is_the_jobs) ? "job" : "node");
        }
        return attributes;
    }

    Hdf5File& file_;
    const Job& job_;
    const FiguresOfNode& node_;
    std::string path_;
};

// "DP [MFLOP/s]"
std::string unit_in(const std::string& metric) {
    const auto open = metric.rfind('[');
    return open != std::string::npos && metric.ends_with(']') ? metric.substr(open + 1, metric.size() - open - 2) : "1";
}

void write_counters(Hdf5File& file, const Job& job) {
    for (const EventFigures& event : job.counters.events) {
        std::vector<double> by_step = to_vector(job.steps, [&](const StepFigures& step) {
            const auto count = step.counters.find(event.name);
            return count != step.counters.end() ? static_cast<double>(count->second) : NAN;
        });
        if (job.steps.empty()) by_step.push_back(static_cast<double>(event.total));
        file.add_numbers("/counters/" + link_name(event.name), by_step,
                         {{"unit", is_clock_event(event.name) ? "ns" : "events"},
                          {"source", "PAPI"},
                          {"quality", event.multiplexed ? "estimated" : "measured"},
                          {"complete", std::int64_t{event.complete ? 1 : 0}},
                          {"total", event.total}});
    }
    for (const MetricFigures& metric : job.counters.metrics) {
        file.add_numbers("/likwid/" + link_name(metric.name), {metric.value},
                         {{"unit", unit_in(metric.name)},
                          {"source", "LIKWID " + job.counters.group.value_or("")},
                          {"quality", "measured"}});
    }
}

// A name can hold spaces, but is printable and so holds no line end.
std::string line_for_each(const auto& items, auto&& text_of_item) {
    std::string lines;
    for (const auto& item : items) (lines += printable(text_of_item(item))) += '\n';
    return lines;
}

void write_phase_tables(Hdf5File& file, const Job& job) {
    if (job.phases.empty()) return;
    const auto add = [&](const char* name, const char* unit, auto&& figure_of) {
        const auto value_of = [&](const PhaseFigures& phase) { return figure_of(phase).value_or(NAN); };
        file.add_numbers(std::string{"/phases/"} + name, to_vector(job.phases, value_of), {{"unit", unit}});
    };
    file.add_text("/phases/names", line_for_each(job.phases, std::mem_fn(&PhaseFigures::name)));
    file.add_text("/phases/qualities", line_for_each(job.phases, [](const PhaseFigures& phase) {
                      return text_of(phase.energy.quality).value_or("unknown");
                  }));
    add("seconds", "s", std::mem_fn(&PhaseFigures::elapsed_seconds));
    add("joules", "J", [](const PhaseFigures& phase) { return phase.energy.joules; });
    add("coverage", "1", [](const PhaseFigures& phase) { return phase.energy.coverage; });

    const double start = job.start ? to_seconds(job.start->time_since_epoch()) : NAN;
    std::multimap<double, std::pair<double, double>> spans;
    for (std::size_t index = 0; index < job.phases.size(); ++index) {
        for (const auto& [from, to] : job.phases[index].spans)
            spans.emplace(from, std::pair{to - from, static_cast<double>(index)});
    }
    file.add_numbers("/phases/spans/start", to_vector(spans, [&](auto& span) { return start + span.first; }),
                     {{"unit", "s since 1970-01-01T00:00:00Z"}});
    file.add_numbers("/phases/spans/seconds", to_vector(spans, [](auto& span) { return span.second.first; }),
                     {{"unit", "s"}});
    file.add_numbers("/phases/spans/phase", to_vector(spans, [](auto& span) { return span.second.second; }),
                     {{"unit", "1"}});
}

void write_step_tables(Hdf5File& file, const Job& job) {
    if (job.steps.empty()) return;
    std::string ids;
    std::vector<double> starts;
    std::vector<double> seconds;
    for (const StepFigures& step : job.steps) {
        (ids += ids.empty() ? "" : " ") += step.id;
        starts.push_back(step.start ? to_seconds(step.start->time_since_epoch()) : NAN);
        seconds.push_back(step.elapsed_seconds.value_or(NAN));
    }
    file.add_text("/steps/ids", printable(ids));
    file.add_text("/steps/names", line_for_each(job.steps, [](const StepFigures& step) { return view_of(step.name); }));
    file.add_numbers("/steps/start", starts, {{"unit", "s since 1970-01-01T00:00:00Z"}});
    file.add_numbers("/steps/seconds", seconds, {{"unit", "s"}});
}

}  // namespace

Result<std::string> render_hdf5(const Job& job, const ReadSeriesPage& read) {
    const auto made = Hdf5File::create();
    if (!made) return fail(made.error());
    Hdf5File& file = **made;
    file.add_group("/", about_job(job));
    file.add_group("/nodes", {});
    file.add_text("/report", render_json_line(job));
    write_counters(file, job);
    write_step_tables(file, job);
    write_phase_tables(file, job);
    auto figures = figures_by_node(job);
    std::string after;
    do {
        auto page = read(after);
        if (!page) return fail(page.error());
        std::map<std::string, std::vector<Series>> by_node;
        for (NodeSeries& each : page->series) by_node[each.node].push_back(std::move(each.series));
        for (const auto& [node, series] : by_node) NodeWriter{file, job, node, figures[node]}.write(table_of(series));
        after = page->next;
    } while (!after.empty());
    return file.image();
}

Result<> check_hdf5() {
    return Hdf5File::create().map([](const auto&) {});
}

}  // namespace sjoule
