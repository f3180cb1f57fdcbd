#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "output/html/job_page.hpp"
#include "output/html/page.hpp"
#include "output/html/portal_page.hpp"
#include "output/text/carbon_text.hpp"
#include "output/text/figures.hpp"
#include "output/text/history_text.hpp"
#include "output/text/load_text.hpp"

namespace sjoule {
namespace {

std::string short_name(const Text& name) { return clipped(name.value_or(""), 40); }

// An array's row leads to its tasks, and the record of those that wait leads nowhere.
Html id_cell(const Visit& visit, const std::string& id) {
    std::string text = clipped(id, 24);
    if (parse_job_id(id)) return visit.link(text, "/jobs/" + id);
    if (!id.ends_with("_*")) return text;
    return visit.link(text, "/jobs", {{"job", id.substr(0, id.size() - 2)}, {"user", ""}, {"period", "all"}});
}

Html state_cell(const std::optional<JobState>& state) {
    if (!state) return "";
    const bool failed = is_final(state) && state != JobState::completed && state != JobState::cancelled;
    const char* calm = state == JobState::running ? "state running" : "state";
    return element("span", failed ? "state failed" : calm, lower_case(state->name()));
}

Html running_table(const Visit& visit, const PageOfLoads& running) {
    const HtmlRows rows = to_vector(running.jobs, [&](const JobLoad& load) {
        return HtmlRow{id_cell(visit, id_text(load.job).value_or("")), short_name(load.job.name),
                       element("span", load.verdict.id == "busy" ? "verdict" : "verdict poor",
                               (load.policy.empty() ? "" : "Warned. ") + load.verdict.text),
                       format_elapsed(load.job.elapsed_seconds), format_watts(load.watts, load.quality)};
    });
    return wide_table("Running now", {text_column("Job"), text_column("Name"), text_column("Now"), "Time", "Power"},
                      rows) +
           note(running.next ? "More are running. jobload lists all." : "");
}

}  // namespace

Html job_rows_table(const Visit& visit, std::string_view name, const std::vector<JobRow>& rows, bool with_users) {
    const Unit unit = energy_unit_of(rows);
    HtmlRows cells;
    cells.reserve(rows.size());
    for (const JobRow& row : rows) {
        cells.push_back(
            {id_cell(visit, row.id), short_name(row.name), with_users ? short_name(row.user) : "",
             state_cell(row.state), row.start ? format_local_time(*row.start, visit.zone) : "",
             format_elapsed(row.elapsed_seconds),
             lower_bound_if(row.partly_read, format_marked_energy(row.joules, row.quality, unit)),
             lower_bound_if(row.partly_judged, format_marked_energy(row.wasted_joules, Quality::estimated, unit)),
             share_bar(row.cpu()), share_bar(row.memory()), share_bar(row.gpu())});
    }
    return wide_table(name,
                      {text_column("Job"), text_column("Name"), text_column("User"), text_column("State"), "Start",
                       "Time", "Energy", "Waste", "CPU", "Memory", "GPU"},
                      cells) +
           note(ratio_key(ratios_in(rows)));
}

Html totals_tiles(const Tally& total, const SiteSettings& site) {
    const Real joules = total.joules.value();
    const std::string energy =
        format_marked_energy(joules, total.weakest_quality(), common_energy_unit(joules.value_or(0)));
    std::vector<Tile> tiles{{"Jobs", format_count(total.jobs), ""},
                            {"Energy", lower_bound_if(total.is_short(), energy), energy_remark(total)}};
    if (total.intensity.value()) {
        tiles.push_back({"Carbon", marked_carbon(total, format_grams(*carbon_grams(total, site))),
                         "CO2e " + carbon_remark(total, site)});
    }
    tiles.push_back(ratio_tile("Waste", wasted_share(total), "of the energy, estimated"));
    const Real core_hours = total.core_hours.value();
    tiles.push_back(ratio_tile("CPU use", cpu_use(total),
                               (core_hours ? format_hours(total, total.core_hours) : "unknown") + " core-hours"));
    if (total.gpu_hours.amount > 0)
        tiles.push_back(ratio_tile("GPU use", gpu_use(total), format_hours(total, total.gpu_hours) + " GPU-hours"));
    return total.jobs_that_ran > 0 ? tiles_html(tiles) : "";
}

std::string jobs_page(const Visit& visit, const JobsView& view) {
    std::vector<JobRow> rows = view.list.rows;
    if (view.list.order == JobOrder::time) std::ranges::reverse(rows);
    rows.erase(rows.begin(),
               rows.begin() + static_cast<std::ptrdiff_t>(std::min(rows.size(), (view.page - 1) * jobs_on_a_page)));

    const bool own = !visit.sees_others || visit.argument("user", visit.login) == visit.login;
    const Html form = filter_form(
        visit,
        period_field(visit) + (visit.sees_others ? text_field(visit, "User", "user", visit.login) : "") +
            text_field(visit, "Project", "account") + text_field(visit, "Job", "job") +
            text_field(visit, "Name", "name") + text_field(visit, "Tag", "tag") +
            choice_field(visit, "State", "state",
                         {{"", "any"},
                          {"RUNNING", "running"},
                          {"PENDING", "pending"},
                          {"COMPLETED", "completed"},
                          {"FAILED,OUT_OF_MEMORY,NODE_FAIL,TIMEOUT", "failed or timed out"},
                          {"CANCELLED", "cancelled"}}) +
            choice_field(visit, "Order", "sort",
                         {{"time", "latest first"}, {"energy", "most energy"}, {"waste", "most waste"}}, "time"));
    const Html list = rows.empty()
                          ? element("p", "", "No job that you may see matches. Try a longer period or fewer filters.")
                          : job_rows_table(visit, "Jobs", rows, !own) +
                                note(
                                    "~ is an estimate, in whole or in part, > is a lower bound, and * is Slurm's "
                                    "figure. An array's row is the sum of its tasks.");
    const std::string title = own ? "My jobs" : "Jobs";
    return portal_page(visit, title,
                       page_heading(title, "What each cost in energy, and how much of its hardware it used.") +
                           section("Running now", running_table(visit, view.running)) +
                           section("History", form + totals_tiles(view.total, view.site) + list +
                                                  pager(visit, view.page, view.list.more_rows > 0)));
}

std::string job_page(const Visit& visit, const JobGraph& graph, const JobLoad* load) {
    const JobRecord& job = graph.job;
    const Arguments attempt{{"attempt", visit.argument("attempt")}};
    Html links = visit.link("Download this page", visit.path + ".html", attempt) +
                 visit.link("SVG", visit.path + ".svg", attempt) + visit.link("JSON", "/api/v1" + visit.path, attempt);
    if (job.account) links += visit.link("Project " + short_name(job.account), "/projects/" + *job.account);
    if (job.attempt > 0)
        links += visit.link("The attempt before", visit.path, {{"attempt", std::to_string(*job.attempt - 1)}});
    const Html body = job_page_body(graph, visit.zone, load != nullptr ? load_html(*load) : "");
    return portal_page(visit, title_of(job), body + element("p", "links", links), !graph.timeline.panels.empty());
}

}  // namespace sjoule
