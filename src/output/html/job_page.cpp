#include "output/html/job_page.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/hostlist.hpp"
#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "output/html/assets.hpp"
#include "output/html/page.hpp"
#include "output/text/advice_text.hpp"
#include "output/text/figures.hpp"
#include "output/text/headline.hpp"
#include "output/text/load_text.hpp"
#include "output/text/phase_text.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_rows = 128;
constexpr std::size_t most_rows_open = 8;
// For a cell whose column does not apply to its row. An empty one is unknown.
constexpr const char* no_figure = " ";

std::string energy_cell(const EnergyFigures& energy, const Unit& unit) {
    if (!energy.joules) return "";
    return lower_bound_if(energy.coverage.value_or(1) < 0.95,
                          (energy.quality == Quality::estimated ? "~" : "") + format_energy(energy.joules, unit));
}

std::string bytes_cell(Count bytes) { return format_memory(bytes, std::nullopt); }

Html advice_html(const std::vector<Advice>& advice) {
    Html items;
    for (const Advice& each : advice) items += element("li", "", advice_text_html(each.text));
    return items.empty() ? "" : element("ul", "advice", items);
}

template <class Item>
Html listing(std::string_view title, const std::vector<Item>& items, const std::vector<HtmlColumn>& columns,
             auto&& row_of) {
    if (items.empty()) return "";
    HtmlRows rows;
    for (std::size_t i = 0; i < std::min(items.size(), most_rows); ++i) rows.push_back(row_of(items[i]));
    const std::string rest =
        items.size() > most_rows ? fmt::format("The first {}. The report in JSON has all.", most_rows) : "";
    return format_html("<details{}><summary>{} ({})</summary>\n{}{}</details>\n",
                       items.size() <= most_rows_open ? " open" : "", title, format_count(std::ssize(items)),
                       wide_table(title, columns, rows), note(rest));
}

Html tables(const Job& job) {
    const Unit unit = energy_unit(job.used.energy.joules.value_or(0));
    const auto io_cell = [&](Count bytes) { return bytes ? io_bound_words(job) + bytes_cell(bytes) : ""; };
    const auto node_row = [&](const NodeFigures& node) {
        const Resources& used = node.used;
        return HtmlRow{node.name,
                       energy_cell(used.energy, unit),
                       share_bar(used.cpu.efficiency),
                       format_memory(used.memory.peak_bytes, used.memory.allocated_bytes),
                       io_cell(used.io.read_bytes),
                       io_cell(used.io.write_bytes)};
    };
    const auto gpu_row = [](const GpuFigures& gpu) {
        return HtmlRow{gpu.node,
                       gpu.index ? std::to_string(*gpu.index) : "",
                       gpu.model.value_or(""),
                       format_watts(gpu.mean_watts, gpu.quality),
                       share_bar(gpu.utilization),
                       bytes_cell(gpu.memory_peak_bytes)};
    };
    const auto phase_row = [&](const PhaseFigures& phase) {
        return HtmlRow{phase.name,
                       format_count(std::ssize(phase.spans)),
                       format_elapsed(phase.elapsed_seconds),
                       energy_cell(phase.energy, unit),
                       share_bar(share_of_energy(phase, job)),
                       format_phase_power(phase),
                       share_bar(phase.gpu_utilization),
                       text_of(phase.energy.quality).value_or("")};
    };
    const bool is_named = std::ranges::any_of(job.steps, [](const StepFigures& step) { return step.name.has_value(); });
    const auto step_row = [&](const StepFigures& step) {
        return HtmlRow{step.id,
                       step.name.value_or(is_named ? no_figure : ""),
                       text_of(step.outcome).value_or(""),
                       format_elapsed(step.elapsed_seconds),
                       energy_cell(step.used.energy, unit),
                       share_bar(step.used.cpu.efficiency),
                       bytes_cell(step.used.memory.peak_bytes)};
    };
    const auto remark_row = [](const Remark& remark) { return HtmlRow{remark.label, remark.text}; };
    std::vector<GpuFigures> gpus = job.gpus;
    std::stable_sort(gpus.begin(), gpus.end(), [](const GpuFigures& a, const GpuFigures& b) {
        return a.node != b.node ? host_order(a.node, b.node) : a.index < b.index;
    });
    return listing("Phases", job.phases,
                   {text_column("Phase"), "Times", "Time", "Energy", "Share", "Mean power", "GPU use",
                    text_column("Known as")},
                   phase_row) +
           listing("Nodes", job.nodes, {text_column("Node"), "Energy", "CPU use", "Peak memory", "Read", "Written"},
                   node_row) +
           listing("GPUs", gpus,
                   {text_column("Node"), text_column("GPU"), text_column("Model"), "Mean power", "Use", "Peak memory"},
                   gpu_row) +
           listing("Steps", job.steps,
                   {text_column("Step"), text_column("Name"), text_column("End"), "Time", "Energy", "CPU use",
                    "Peak memory"},
                   step_row) +
           listing("Files and traffic", remarks_on_files(job), {text_column("Kind"), text_column("Total")},
                   remark_row) +
           listing("Counters", remarks_on_counters(job), {text_column("Kind"), text_column("Total")}, remark_row);
}

Html caveats_html(const Job& job) {
    Html items;
    for (const std::string& caveat : caveats_of(job)) items += element("li", "", caveat);
    return section("How the figures are known", items.empty() ? "" : element("ul", "note", items));
}

}  // namespace

Html advice_text_html(std::string_view text) {
    Html html;
    for (const auto& [sentences, line] : pieces_of_advice(text)) {
        html += sentences;
        html += line.empty() ? " " : " Try: " + element("code", "", line);
    }
    return html;
}

Html job_page_body(const JobGraph& graph, const TimeZone& zone, const Html& aside) {
    const auto& [job, timeline] = graph;
    const std::string owner = owner_of(job);
    Html subtitle = (owner.empty() ? "" : owner + " · ") + ending_of(job);
    if (const std::string cluster = cluster_of(job); !cluster.empty()) subtitle += " · " + cluster;
    if (job.start) subtitle += " · started " + format_zoned_time(*job.start, zone);
    if (job.name && clipped(*job.name, 40) != printable(*job.name)) subtitle += " · full name " + printable(*job.name);
    if (job.tag) subtitle += " · " + tag_of(job);
    const Html charts = timeline.panels.empty() ? note("No readings over time could be drawn.")
                                                : charts_html(timeline, zone, TimeLabels::since_start);
    const bool runs = job.start && !job.end && !is_final(job.state);
    return page_heading(title_of(job), subtitle) + tiles_html(tiles_of(job)) +
           note(runs ? "These are the totals, means and peaks of its whole run so far." : "") +
           advice_html(notices_and_advice(job, zone)) + aside + section("Over time", charts) +
           section("Totals", tables(job)) + caveats_html(job);
}

Html load_html(const JobLoad& load) {
    HtmlRows rows;
    const auto nodes = nodes_to_show(load, most_rows_open);
    for (const NodeLoad* node : nodes) {
        rows.push_back({node->name, format_watts(node->watts, node->quality), node->gpus.empty() ? "" : no_figure,
                        share_bar(node->cpu_utilization), format_memory(node->memory_bytes, node->memory_limit_bytes),
                        format_rate(node->read_bytes_per_second), format_rate(node->write_bytes_per_second)});
        for (const GpuLoad& gpu : node->gpus) {
            const bool has_range = gpu.idle_watts && gpu.limit_watts;
            rows.push_back({element("span", "within", gpu.name), format_watts(gpu.watts, gpu.quality),
                            has_range ? fmt::format("{:.0f} to {:.0f} W", *gpu.idle_watts, *gpu.limit_watts) : "",
                            share_bar(gpu.utilization), bytes_cell(gpu.memory_bytes), no_figure, no_figure});
        }
    }
    const std::string rest = fmt::format("The {} least busy of its {} nodes.", nodes.size(), load.nodes.size());
    return element("p", load.verdict.id == "busy" ? "verdict" : "verdict poor", load.verdict.text) +
           wide_table("Now", {text_column("Node"), "Power", "Idle to limit", "Busy", "Memory", "Read", "Written"},
                      rows) +
           note(nodes.size() < load.nodes.size() ? rest : "");
}

std::string render_job_html(const JobGraph& graph, const TimeZone& zone) {
    Html body = element("main", "", job_page_body(graph, zone) + element("footer", "", "Made by sjoule"));
    if (!graph.timeline.panels.empty()) {
        body += format_html("<script>{}</script>\n<script type=\"module\">{}</script>\n",
                            Html::unescaped(std::string{assets::dygraphs}),
                            Html::unescaped(std::string{assets::chart_script}));
    }
    return offline_document(PageLayout::screen, title_of(graph.job), body);
}

}  // namespace sjoule
