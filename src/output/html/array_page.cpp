#include <cctype>

#include "core/model/quantities.hpp"
#include "output/html/page.hpp"
#include "output/html/portal_page.hpp"
#include "output/text/figures.hpp"
#include "output/text/history_text.hpp"

namespace sjoule {
namespace {

Html spread_of_tasks(const Visit& visit, const ArraySummary& array) {
    const auto& joules = array.spreads.at(index_of(TaskFigure::joules));
    const Unit unit = common_energy_unit(joules ? joules->most : 0);
    Html entries;
    for (const auto& [label, text] : describe_spreads(array, unit)) {
        std::string term{label};
        term.front() = static_cast<char>(std::toupper(term.front()));
        entries += element("dt", "", term) + element("dd", "", text);
    }
    Html outliers;
    for (const Outlier& outlier : array.outliers)
        outliers += job_link(visit, outlier.id) + " (" + describe_outlier(array, outlier, unit) + ") ";
    if (const auto rest = array.outlier_count - std::ssize(array.outliers); rest > 0)
        outliers += "and " + format_count(rest) + " more";
    if (!outliers.empty()) entries += element("dt", "", "Outliers") + element("dd", "", outliers);
    return entries.empty() ? "" : element("dl", "spreads", entries);
}

Html states_as_filters(const Visit& visit, const ArraySummary& array) {
    return task_states_html(array.states, [&](const Html& text, const StateCount& count) {
        if (!count.state || count.state == JobState::other) return text;
        return visit.link(text, visit.path, {{"state", to_string(*count.state)}});
    });
}

}  // namespace

std::string array_page(const Visit& visit, const ArrayView& view) {
    const ArraySummary& array = view.whole;
    std::string title = "Array " + std::to_string(array.number);
    if (array.name) title += " " + clipped(*array.name, 100);
    std::string subtitle = clipped(array.user.value_or(""), 32);
    if (array.account) subtitle += " / " + clipped(*array.account, 32);
    subtitle += (subtitle.empty() ? "" : " · ") + counted(array.tasks, "task");
    if (array.earlier_attempts > 0) subtitle += " and " + counted(array.earlier_attempts, "earlier attempt");
    if (array.start) subtitle += " · started " + format_zoned_time(*array.start, visit.zone);

    Html tasks = array_form(visit);
    if (const std::int64_t matching = view.tasks.total.jobs; matching < array.tally.jobs) {
        tasks += element("p", "",
                         "The filters leave " + format_count(matching) + " of its " + counted(array.tally.jobs, "job") +
                             ". " + visit.link("Show all tasks", visit.path));
    }
    if (!view.tasks.rows.empty()) tasks += paged_jobs(visit, "Tasks", view.tasks, view.page, false);
    const Html project = array.account ? visit.link("Project " + clipped(*array.account, 40),
                                                    "/projects/" + *array.account, visit.kept())
                                       : "";
    return portal_page(visit, title,
                       page_heading(title, subtitle) + element("p", "", states_as_filters(visit, array)) +
                           totals_tiles(array.tally, view.site) +
                           section("The tasks that have ended", spread_of_tasks(visit, array)) +
                           section("Tasks", tasks) + element("p", "links", project));
}

}  // namespace sjoule
