#include "output/text/load_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/ranges.hpp"
#include "core/model/timestamp.hpp"
#include "output/text/figures.hpp"
#include "output/text/headline.hpp"
#include "output/text/text_table.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_jobs_in_full = 4;
constexpr std::size_t most_nodes_shown = 16;

std::string bar(Real ratio, TextStyle style) { return ratio ? text_bar(*ratio, 10, style) : ""; }

std::string format_whole(Real watts) { return watts ? fmt::format("{:.0f}", *watts) : ""; }

void write_nodes(TextPage& page, const std::vector<const NodeLoad*>& nodes, TextStyle style) {
    Columns table{nodes};
    table.add("node", false, [](auto* node) { return clipped(node->name, 24); });
    table.add("power", true, [](auto* node) { return format_watts(node->watts, node->quality); });
    table.add("CPUs", true, [](auto* node) { return format_whole(node->cpus); });
    table.add("CPU use", false, [&](auto* node) { return bar(node->cpu_utilization, style); });
    table.add("busy", true, [](auto* node) { return format_percent(node->cpu_utilization); });
    table.add("memory", true, [](auto* node) { return format_memory(node->memory_bytes, node->memory_limit_bytes); });
    table.add("read", true, [](auto* node) { return format_rate(node->read_bytes_per_second); });
    table.add("written", true, [](auto* node) { return format_rate(node->write_bytes_per_second); });
    table.write(page);
}

void write_gpu_loads(TextPage& page, const std::vector<const NodeLoad*>& nodes, TextStyle style) {
    std::vector<std::pair<const NodeLoad*, const GpuLoad*>> gpus;
    for (const NodeLoad* node : nodes) {
        for (const GpuLoad& gpu : node->gpus) gpus.emplace_back(node, &gpu);
    }
    if (gpus.empty()) return;
    Columns table{gpus};
    const auto add = [&](const char* heading, bool numeric, auto&& cell_of) {
        table.add(heading, numeric, [&](const auto& row) { return cell_of(*row.second); });
    };
    table.add("node", false, [](const auto& row) { return clipped(row.first->name, 24); });
    add("GPU", false, [](const GpuLoad& gpu) { return clipped(gpu.name, 8); });
    add("power", true, [](const GpuLoad& gpu) { return format_watts(gpu.watts, gpu.quality); });
    add("idle", true, [](const GpuLoad& gpu) { return format_whole(gpu.idle_watts); });
    add("to", false, [&](const GpuLoad& gpu) {
        const bool known = gpu.watts && gpu.idle_watts && gpu.limit_watts > gpu.idle_watts;
        return bar(known ? Real{(*gpu.watts - *gpu.idle_watts) / (*gpu.limit_watts - *gpu.idle_watts)} : Real{}, style);
    });
    add("limit", false, [](const GpuLoad& gpu) { return format_whole(gpu.limit_watts); });
    add("job mean", true, [](const GpuLoad& gpu) { return format_watts(gpu.mean_watts, gpu.quality); });
    add("busy", true, [](const GpuLoad& gpu) { return format_percent(gpu.utilization); });
    add("memory", true, [](const GpuLoad& gpu) { return format_memory(gpu.memory_bytes, std::nullopt); });
    table.write(page);
}

void write_job(TextPage& page, const JobLoad& load, TextStyle style) {
    page.new_section();
    page.heading({title_of(load.job), owner_of(load.job), ending_of(load.job)});
    page.row("Now", load.verdict.text);
    for (const PolicyNotice& notice : load.policy) page.row("Policy", notice.text);
    if (load.watts)
        page.row("Power", format_watts(load.watts, load.quality) + "   " + text_of(load.quality).value_or(""));
    const auto nodes = nodes_to_show(load, most_nodes_shown);
    if (nodes.empty()) return;
    write_nodes(page, nodes, style);
    write_gpu_loads(page, nodes, style);
    if (nodes.size() == load.nodes.size()) return;
    page.new_section();
    page.line(fmt::format("These are the {} least busy of {} nodes. --format csv lists all.", nodes.size(),
                          load.nodes.size()));
}

void write_overview(TextPage& page, const std::vector<JobLoad>& jobs) {
    Columns table{jobs};
    table.add("job", false, [](const JobLoad& load) { return clipped(id_text(load.job).value_or(""), 24); });
    table.add("name", false, [](const JobLoad& load) { return clipped(load.job.name.value_or(""), 12); });
    table.add("elapsed", true, [](const JobLoad& load) { return format_elapsed(load.job.elapsed_seconds); });
    table.add("power", true, [](const JobLoad& load) { return format_watts(load.watts, load.quality); });
    table.add("now", false, [](const JobLoad& load) {
        return clipped((load.policy.empty() ? "" : "WARNED. ") + load.verdict.text, 36);
    });
    table.write(page);
    page.new_section();
    if (std::ranges::any_of(jobs, [](const JobLoad& load) { return load.quality == Quality::estimated; }))
        page.line("~ is an estimate, in whole or in part.");
    page.line(counted(std::ssize(jobs), "job") + ". For one's nodes and GPUs: jobload -j JOB");
}

}  // namespace

std::string format_watts(Real watts, std::optional<Quality> quality) {
    return watts ? (quality == Quality::estimated ? "~" : "") +
                       power_unit(*watts)(*watts < 10 ? *watts : std::round(*watts))
                 : "";
}

std::string format_rate(Real bytes_per_second) {
    return bytes_per_second ? format_bytes(std::llround(*bytes_per_second)) + "/s" : "";
}

std::string format_memory(Count bytes, Count limit_bytes) {
    if (!bytes) return "";
    if (!limit_bytes) return format_bytes(*bytes);
    const Unit unit = byte_unit(static_cast<double>(*limit_bytes));
    const auto amount = static_cast<double>(*bytes);
    return (amount < unit.size / 10 ? format_bytes(*bytes) : unit.number(amount)) + " of " + format_bytes(*limit_bytes);
}

std::vector<const NodeLoad*> nodes_to_show(const JobLoad& load, std::size_t most) {
    auto nodes = to_vector(load.nodes, [](const NodeLoad& node) { return &node; });
    const auto busyness = [](const NodeLoad* node) {
        return std::tuple{node->time.has_value(), -std::ranges::count_if(node->gpus, is_idle), node->cpu_utilization};
    };
    std::stable_sort(nodes.begin(), nodes.end(), [&](auto* a, auto* b) { return busyness(a) < busyness(b); });
    nodes.resize(std::min(nodes.size(), most));
    std::sort(nodes.begin(), nodes.end(), [&](auto* a, auto* b) { return a - b < 0; });
    return nodes;
}

std::string render_loads(const std::vector<JobLoad>& jobs, TextStyle style) {
    if (jobs.empty()) return "You have no running job. For those that have ended: sjoule jobs\n";
    TextPage page{style};
    if (jobs.size() > most_jobs_in_full) {
        write_overview(page, jobs);
    } else {
        for (const JobLoad& load : jobs) write_job(page, load, style);
    }
    return page.text();
}

Table load_table(const std::vector<JobLoad>& jobs) {
    Table table{{"job", "name", "verdict", "node", "gpu", "time", "watts", "quality", "idle_watts", "limit_watts",
                 "utilization", "memory_bytes", "cpus", "memory_limit_bytes", "read_bytes_per_second",
                 "write_bytes_per_second"},
                {}};
    for (const JobLoad& load : jobs) {
        for (const NodeLoad& node : load.nodes) {
            const auto add = [&](const Cell& gpu, const std::vector<Cell>& figures) {
                auto& row =
                    table.rows.emplace_back(cells_of(id_text(load.job), load.job.name, load.verdict.id, node.name, gpu,
                                                     node.time ? Cell{format_timestamp(*node.time)} : Cell{}));
                row.insert(row.end(), figures.begin(), figures.end());
                row.resize(table.columns.size());
            };
            add({},
                cells_of(node.watts, text_of(node.quality), Cell{}, Cell{}, node.cpu_utilization, node.memory_bytes,
                         node.cpus, node.memory_limit_bytes, node.read_bytes_per_second, node.write_bytes_per_second));
            for (const GpuLoad& gpu : node.gpus) {
                add(gpu.name, cells_of(gpu.watts, text_of(gpu.quality), gpu.idle_watts, gpu.limit_watts,
                                       gpu.utilization, gpu.memory_bytes));
            }
        }
    }
    return table;
}

}  // namespace sjoule
