#include <algorithm>

#include "output/html/job_page.hpp"
#include "output/html/page.hpp"
#include "output/html/portal_page.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {
namespace {

Html jobs_of_user(const Visit& visit, const Html& label, const Habit& habit) {
    Arguments filters = visit.kept({"account", "tag", "name", "partition"});
    if (visit.sees_others) filters["user"] = habit.user;
    return visit.link(label, "/jobs", filters);
}

Html level_html(const Habit& habit) {
    return element("span", habit.level == "harmful" ? "state failed" : "state", habit.level);
}

Html habit_html(const Visit& visit, const Habit& habit) {
    std::string owner = habit.user.empty() ? "unknown user" : clipped(habit.user, 32);
    if (!habit.account.empty()) owner += " / " + clipped(habit.account, 32);
    return element("li", "",
                   element("h3", "", jobs_of_user(visit, owner, habit) + " · " + habit.id + " · " + level_html(habit)) +
                       advice_text_html(habit.text));
}

}  // namespace

std::string advice_page(const Visit& visit, const std::vector<Habit>& habits, std::size_t page) {
    const std::size_t first = (page - 1) * jobs_on_a_page;
    const std::size_t end = std::min(habits.size(), first + jobs_on_a_page);
    const auto is_load = [](const Habit& habit) { return habit.id == "slurm-load"; };
    Html items;
    HtmlRows loads;
    for (std::size_t i = first; i < end; ++i) {
        const Habit& habit = habits[i];
        if (is_load(habit)) {
            loads.push_back(
                {jobs_of_user(visit, clipped(habit.user, 32), habit), level_html(habit), wrapped(habit.text)});
        } else {
            items += habit_html(visit, habit);
        }
    }
    Html body = items.empty() ? "" : element("ul", "advice", items);
    if (std::ranges::all_of(habits, is_load))
        body += element("p", "", "No advice: these jobs show no habit that needs changing.");
    body += section("Who loads Slurm most",
                    list_table("Load", {text_column("User"), text_column("Level"), text_column("Load")}, loads));
    if (!habits.empty())
        body += first < end ? pager(visit, page, end < habits.size()) : past_the_end(visit, habits.size());
    return portal_page(
        visit, "Advice",
        page_heading("Advice", "Habits that show across many jobs, with the worst first.") + advice_form(visit) + body);
}

}  // namespace sjoule
