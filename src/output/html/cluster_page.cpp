#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "output/html/now_parts.hpp"
#include "output/html/page.hpp"
#include "output/html/portal_page.hpp"
#include "output/text/figures.hpp"
#include "output/text/history_text.hpp"
#include "output/text/load_text.hpp"

namespace sjoule {
namespace {

constexpr std::size_t nodes_on_a_page = 100;

using Use = Microjoules NodeBalance::*;

Html tiles(const ClusterNow& view) {
    Real all;
    Real jobs;
    Real idle;
    Real system;
    std::int64_t reporting = 0;
    std::int64_t read = 0;
    std::int64_t off = 0;
    bool estimated = false;
    for (const NodeLedger& node : view.lately) {
        add_known(all, node.watts(node.balance.meter));
        add_known(jobs, node.watts(node.balance.jobs));
        add_known(idle, node.watts(node.balance.idle));
        add_known(system, node.watts(node.balance.system));
        reporting += node.heard > Duration{} ? 1 : 0;
        off += node.is_off() ? 1 : 0;
        read += node.watts({}) ? 1 : 0;
        estimated = estimated || node.balance.quality() == Quality::estimated;
    }
    const std::int64_t on = std::ssize(view.lately) - off;
    const bool is_short = read < on;
    std::string remark = estimated ? "estimated in whole or in part" : "measured";
    if (is_short) remark += ", of only " + counted(read, "node");
    if (off > 0)
        remark = on > 0 ? remark + ", without the nodes that are off" : "not measured, since every node is off";
    const Quality quality = estimated ? Quality::estimated : Quality::measured;
    const Ratio cpu = cpu_use(view.running);
    const auto watts = [&](Real amount) { return lower_bound_if(is_short, format_watts(amount, quality)); };
    const auto share = [&](Real part) { return all > 0 ? format_percent(*part / *all) + " of the power" : ""; };
    return tiles_html(
        {{"Power now", watts(all), remark},
         {"Jobs", watts(jobs), share(jobs)},
         {"Idle", watts(idle), share(idle)},
         {"System", watts(system), share(system)},
         {"Nodes reporting", format_count(reporting),
          "of " + format_count(on) + (off > 0 ? ", with " + format_count(off) + " more powered down" : "")},
         {"Jobs running", format_count(view.running.jobs),
          cpu.shown() ? std::string{trim("CPU use " + format_share(cpu) + " since they started " + describe_basis(cpu))}
                      : ""}});
}

Html power_now(const NodeLedger* lately) {
    if (lately == nullptr || lately->is_silent()) return element("span", "state failed", "silent");
    if (lately->is_off()) return element("span", "state", "off");
    return format_watts(lately->watts(lately->balance.meter), lately->balance.quality());
}

Html ledger(const Visit& visit, const ClusterView& view) {
    std::map<std::string, const NodeLedger*> lately;
    for (const NodeLedger& node : view.now.lately) lately[node.node] = &node;
    Microjoules largest;
    for (const NodeLedger& node : view.ledgers) largest = std::max(largest, node.balance.meter);
    const Unit unit = common_energy_unit(to_joules(largest));
    const bool any_off = std::ranges::any_of(view.ledgers, [](const NodeLedger& node) { return node.off > 0s; });
    HtmlRows rows;
    const std::size_t end = std::min(view.ledgers.size(), view.page * nodes_on_a_page);
    for (std::size_t i = (view.page - 1) * nodes_on_a_page; i < end; ++i) {
        const NodeBalance& day = view.ledgers[i].balance;
        const double off_seconds = to_seconds(view.ledgers[i].off);
        const double on_seconds = to_seconds(24h) - off_seconds;
        const auto energy = [&](Use use) {
            if (day.meter == Microjoules{}) return std::string{};
            return lower_bound_if(to_seconds(day.covered) < full_coverage * on_seconds,
                                  format_marked_energy(whole_joules(day.*use), day.quality(), unit));
        };
        rows.push_back({view.ledgers[i].node, power_now(lately[view.ledgers[i].node]), energy(&NodeBalance::meter),
                        energy(&NodeBalance::jobs), energy(&NodeBalance::idle), energy(&NodeBalance::system),
                        on_seconds >= 1 ? share_bar(std::min(1.0, to_seconds(day.covered) / on_seconds)) : Html{}});
        if (any_off) rows.back().emplace_back(off_seconds > 0 ? format_duration(off_seconds) : "");
    }
    const std::string minute = format_local_time(visit.now, visit.zone);
    const std::string power = "Power at" + minute.substr(minute.find(' '));
    std::vector<HtmlColumn> columns{text_column("Node"),
                                    power.c_str(),
                                    "Meter",
                                    "Jobs",
                                    "Idle",
                                    "System",
                                    any_off ? "Read, of its time on" : "Read, of 24 hours"};
    std::string key =
        "On each node, jobs + idle + system = meter. ~ is an estimate, in whole or in part, and > is a lower bound.";
    if (any_off) {
        columns.emplace_back("Off");
        key += " Off is the time for which Slurm had the node powered down. Its energy is not measured then.";
    }
    return list_table("The ledger", columns, rows) + note(key) + pager(visit, view.page, end < view.ledgers.size());
}

Html wasting(const Visit& visit, std::string_view title, const JobList& list) {
    std::vector<JobRow> rows = list.rows;
    std::erase_if(rows, [](const JobRow& row) { return row.wasted_joules.value_or(0) < 1; });
    if (rows.empty()) return section(title, element("p", "", "None."));
    return section(title, job_rows_table(visit, title, rows, true) +
                              note("Each job's figures are those of its whole run, or of its run so far."));
}

Html wasting_now(const Visit& visit, const ClusterNow& view) {
    const Unit unit = energy_unit_of(view.wasting);
    HtmlRows rows;
    rows.reserve(view.wasting.size());
    for (const JobRow& row : view.wasting) {
        const auto found = view.loads.find(row.id);
        const JobLoad* load = found != view.loads.end() ? &found->second : nullptr;
        rows.push_back(
            {job_link(visit, row.id), wrapped(clipped(row.name.value_or(""), 40)), wrapped(row.user.value_or("")),
             load != nullptr ? verdict_cell(*load) : Html{},
             load != nullptr ? format_watts(load->watts, load->quality) : "", format_elapsed(row.elapsed_seconds),
             lower_bound_if(row.partly_read, format_marked_energy(row.joules, row.quality, unit)),
             lower_bound_if(row.partly_judged, format_marked_energy(row.wasted_joules, Quality::estimated, unit))});
    }
    constexpr const char* title = "Running jobs that have wasted most";
    if (rows.empty()) return section(title, element("p", "", "None."));
    return section(title, list_table(title,
                                     {text_column("Job"), text_column("Name"), text_column("User"), text_column("Now"),
                                      "Power now", "Time", "Energy so far", "Waste so far"},
                                     rows) +
                              note("Now is the latest reading that each node has sent in the last " +
                                   format_span(view.span) + "."));
}

}  // namespace

Html cluster_reading(const Visit& visit, const ClusterNow& view) {
    const std::string key = "Jobs + idle + system = power now. Each is a mean over the readings of the last " +
                            format_span(view.span) + ".";
    const std::string sick =
        counted(view.sick_nodes, "node") + (view.sick_nodes == 1 ? " needs" : " need") + " attention.";
    const Html to_nodes = view.sick_nodes > 0 ? element("p", "verdict poor", visit.link(sick, "/nodes")) : "";
    return reading_html(visit, visit.now, overview_refresh,
                        tiles(view) + note(key) + to_nodes + wasting_now(visit, view));
}

std::string cluster_page(const Visit& visit, const ClusterView& view) {
    const bool has_chart = !view.day.panels.empty();
    const Html chart = has_chart ? charts_html(view.day, visit.zone, TimeLabels::clock) : "";
    return portal_page(visit, "The cluster now",
                       page_heading("The cluster now", "Where its power goes, and what is wasting it.") +
                           refreshed_part(visit, visit.address("/now/cluster"), cluster_reading(visit, view.now)) +
                           section("Power over the last 24 hours", chart) +
                           wasting(visit, "Jobs of the last 24 hours that wasted most", view.wasting_today) +
                           section("The ledger of the last 24 hours", ledger(visit, view)),
                       has_chart);
}

}  // namespace sjoule
