#include <algorithm>
#include <set>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "output/html/page.hpp"
#include "output/html/portal_page.hpp"
#include "output/text/figures.hpp"
#include "output/text/history_text.hpp"

namespace sjoule {
namespace {

constexpr std::size_t longest_unwrapped_id = 12;

// The names of a sweep often differ only at their ends.
Html label_cell(const Text& text) { return wrapped(clipped(text.value_or(""), 100)); }

// "out of memory", or with a count "3 out of memory".
Html state_html(const std::optional<JobState>& state, const std::string& count = "") {
    std::string words = state ? lower_case(clipped(state->name(), 20)) : "unknown";
    std::ranges::replace(words, '_', ' ');
    const bool cut_short = is_final(state) && state != JobState::completed && state != JobState::cancelled;
    const char* calm = state == JobState::running ? "state running" : "state";
    return element("span", cut_short ? "state failed" : calm, count.empty() ? words : count + ' ' + words);
}

std::string attempt_name(std::int64_t restarts) {
    return restarts == 0 ? "first attempt" : "restart " + std::to_string(restarts);
}

Html state_cell(const JobRow& row) {
    const bool is_lone_task = row.task_states.size() == 1 && parse_job_id(row.id);
    if (!row.task_states.empty() && !is_lone_task)
        return task_states_html(row.task_states, [](const Html& text, const StateCount&) { return text; });
    if (!row.attempt) return row.state ? state_html(row.state) : "";
    return element("span", "states",
                   state_html(row.state) + " " + element("span", "attempt", attempt_name(*row.attempt)));
}

}  // namespace

Html job_link(const Visit& visit, const std::string& id, Count attempt) {
    Html text = clipped(id, 24);
    if (parse_job_id(id))
        return visit.link(text, "/jobs/" + id, {{"attempt", attempt ? std::to_string(*attempt) : ""}});
    const std::string array = id.substr(0, id.find('_'));
    if (!parse_job_id(array)) return text;
    // The other filters cannot tell the tasks of an array apart.
    const Arguments filters = visit.kept({"state", "tag", "partition", "node", "efficiency", "sort"});
    if (id.size() <= longest_unwrapped_id) return visit.link(text, "/jobs/" + array, filters);
    const Html broken = format_html("{}<wbr>{}", array, clipped(id.substr(array.size()), 18));
    return element("span", "range", visit.link(broken, "/jobs/" + array, filters));
}

Html other_attempts(const Visit& visit, const JobRecord& job, const std::vector<JobRow>& attempts) {
    Html links;
    // The components of a heterogeneous job are requeued together, and each has a row.
    std::set<std::int64_t> seen{job.attempt.value_or(0)};
    for (const JobRow& row : attempts) {
        if (!row.attempt || !seen.insert(*row.attempt).second) continue;
        links += (links.empty() ? "" : ", ") +
                 visit.link(attempt_name(*row.attempt), visit.path, {{"attempt", std::to_string(*row.attempt)}}) +
                 " (" + state_html(row.state) + ")";
    }
    return links.empty() ? "" : element("p", "", "This job was requeued. Its other attempts: " + links + ".");
}

Html task_states_html(std::vector<StateCount> states, const std::function<Html(const Html&, const StateCount&)>& wrap) {
    std::ranges::stable_partition(states, [](const StateCount& count) { return is_failure(count.state); });
    Html all;
    for (const StateCount& count : states)
        all += (all.empty() ? "" : " ") + wrap(state_html(count.state, format_count(count.tasks)), count);
    return element("span", "states", all);
}

Html job_rows_table(const Visit& visit, std::string_view name, const std::vector<JobRow>& rows, bool with_users) {
    const Unit unit = energy_unit_of(rows);
    HtmlRows cells;
    cells.reserve(rows.size());
    for (const JobRow& row : rows) {
        cells.push_back(
            {job_link(visit, row.id, row.attempt), label_cell(row.name), with_users ? label_cell(row.user) : "",
             state_cell(row), row.start ? format_local_time(*row.start, visit.zone) : "",
             format_elapsed(row.elapsed_seconds),
             lower_bound_if(row.partly_read, format_marked_energy(row.joules, row.quality, unit)),
             lower_bound_if(row.partly_judged, format_marked_energy(row.wasted_joules, Quality::estimated, unit)),
             share_bar(row.cpu()), share_bar(row.memory()), share_bar(row.gpu())});
    }
    return list_table(name,
                      {text_column("Job"), text_column("Name"), text_column("User"), text_column("State"), "Start",
                       "Time", "Energy", "Waste", "CPU", "Memory", "GPU"},
                      cells) +
           note(ratio_key(ratios_in(rows)));
}

Html paged_jobs(const Visit& visit, std::string_view name, const JobList& list, std::size_t page, bool with_users) {
    std::vector<JobRow> rows = list.rows;
    if (list.order == JobOrder::time) std::ranges::reverse(rows);
    const std::size_t before = (page - 1) * jobs_on_a_page;
    if (before >= rows.size()) return past_the_end(visit, rows.size());
    rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(before));
    std::string key = "~ is an estimate, in whole or in part, > is a lower bound, and * is Slurm's figure.";
    if (list.arrays_folded && !list.arrays.empty()) key += " An array's row is the sum of its tasks that match.";
    return job_rows_table(visit, name, rows, with_users) + note(key) + pager(visit, page, list.more_rows > 0);
}

}  // namespace sjoule
