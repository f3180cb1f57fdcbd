#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "output/html/job_page.hpp"
#include "output/html/now_parts.hpp"
#include "output/html/page.hpp"
#include "output/html/portal_page.hpp"
#include "output/text/carbon_text.hpp"
#include "output/text/figures.hpp"
#include "output/text/history_text.hpp"
#include "output/text/load_text.hpp"

namespace sjoule {
namespace {

std::string short_name(const Text& name) { return clipped(name.value_or(""), 40); }

// With a link to the widest search, if this one was narrower.
Html no_jobs(const Visit& visit, bool own) {
    if (!visit.sees_others && !visit.argument("user").empty() && visit.argument("user") != visit.login)
        return element("p", "", "No job matches, since you may see only your own.");
    Arguments wider = visit.arguments;
    for (const char* name : {"since", "until", "page"}) wider.erase(name);
    wider["period"] = "all";
    const bool widens_users = visit.sees_others && own;
    if (widens_users) wider["user"] = "";
    const Html link = visit.link(widens_users ? "Search all time and all users" : "Search all time", visit.path, wider);
    const bool is_widest = !widens_users && period_in(visit).value_or(Period{}) == Period{};
    return element("p", "", "No job that you may see matches. " + (is_widest ? "Try fewer filters." : link));
}

Html links_below(const Visit& visit, const JobsView& view) {
    if (!view.by_id)
        return visit.link("Advice across jobs", "/advice", visit.kept({"user", "account", "tag", "name", "partition"}));
    Html links;
    for (const ArraySummary& array : view.list.arrays)
        links += visit.link("All of array " + std::to_string(array.number), "/jobs/" + std::to_string(array.number));
    return links;
}

}  // namespace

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
    const bool own = !visit.sees_others || visit.argument("user", visit.login) == visit.login;
    const bool of_others = visit.sees_others && (!own || view.by_id);
    Html history = jobs_form(visit);
    if (view.by_id) history += note("A search by id finds any job that you may see, in any period.");
    history += totals_tiles(view.total, view.site);
    history += view.list.rows.empty() ? no_jobs(visit, own)
                                      : paged_jobs(visit, "Jobs", view.list, view.page, of_others) +
                                            element("p", "links", links_below(visit, view));
    const std::string title = of_others ? "Jobs" : "My jobs";
    return portal_page(visit, title,
                       page_heading(title, "What each cost in energy, and how much of its hardware it used.") +
                           running_now_section(visit, view.running) + section("History", history));
}

std::string job_page(const Visit& visit, const JobGraph& graph, const JobLoad* load,
                     const std::vector<JobRow>& attempts) {
    const JobRecord& job = graph.job;
    const Arguments attempt{{"attempt", visit.argument("attempt")}};
    Html links = visit.link("Download this page", visit.path + ".html", attempt) +
                 visit.link("SVG", visit.path + ".svg", attempt) + visit.link("JSON", "/api/v1" + visit.path, attempt);
    if (job.account) links += visit.link("Project " + short_name(job.account), "/projects/" + *job.account);
    if (job.id && job.id->kind != JobId::Kind::plain) {
        const std::string whole = std::to_string(job.id->number);
        links += visit.link((job.id->kind == JobId::Kind::array_task ? "All of array " : "All of job ") + whole,
                            "/jobs/" + whole);
    }
    const Html others = other_attempts(visit, job, attempts);
    const Html body = job_page_body(graph, visit.zone, others + (load != nullptr ? job_now_section(visit, *load) : ""));
    return portal_page(visit, title_of(job), body + element("p", "links", links), !graph.timeline.panels.empty());
}

}  // namespace sjoule
