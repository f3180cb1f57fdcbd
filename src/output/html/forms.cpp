#include <algorithm>
#include <cctype>

#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "core/system/clock.hpp"
#include "jobs/totals/named_period.hpp"
#include "jobs/totals/state_options.hpp"
#include "output/html/page.hpp"
#include "output/html/portal_page.hpp"
#include "output/text/figures.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {
namespace {

constexpr auto common_periods = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"24h", "24 hours"},
    {"7d", "7 days"},
    {"30d", "30 days"},
    {"90d", "90 days"},
    {"365d", "365 days"},
    {"this-month", "This month"},
    {"last-month", "Last month"},
    {"this-year", "This year"},
    {"last-year", "Last year"},
    {"all", "All time"},
});

std::string given(const Visit& visit, const std::string& name, std::string_view otherwise = {}) {
    const std::string value{trim(visit.argument(name))};
    return value.empty() ? std::string{otherwise} : value;
}

bool has_dates(const Visit& visit) { return !(given(visit, "since") + given(visit, "until")).empty(); }

std::string with_capital(std::string text) {
    if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
    return text;
}

Html hidden_field(const Visit& visit, const std::string& name) {
    if (given(visit, name).empty()) return "";
    return format_html("<input type=\"hidden\" name=\"{}\" value=\"{}\">\n", name, visit.argument(name));
}

// A browser's field for dates would drop any other form of a time, such as 7d.
Html date_field(const Visit& visit, std::string_view label, const std::string& name) {
    const std::string value = given(visit, name);
    const bool is_date = value.empty() || (value.size() == 10 && parse_timestamp(value));
    return format_html("<label>{}<input type=\"{}\" name=\"{}\" value=\"{}\" size=\"14\"></label>\n", label,
                       is_date ? "date" : "text", name, value);
}

// They are links and not a list in the form, since a form would send both a choice and the dates of an earlier visit.
Html period_links(const Visit& visit, std::string_view usual) {
    const std::string chosen = has_dates(visit) ? "" : given(visit, "period", usual);
    Arguments arguments = visit.arguments;
    for (const char* name : {"since", "until", "page"}) arguments.erase(name);
    Html links;
    for (const auto& [value, label] : common_periods) {
        arguments["period"] = value;
        links += format_html("<a href=\"{}\"{}>{}</a>\n", visit.address(visit.path, arguments),
                             value == chosen ? format_html(R"( aria-current="true")") : "", label);
    }
    if (const auto period = period_in(visit, usual)) {
        const std::string text = format_period(report_period(*period, {}, visit.zone));
        links += element("span", "", text.empty() ? "" : with_capital(text));
    }
    return format_html("<div class=\"periods\" role=\"group\" aria-label=\"Period\">\n{}</div>\n", links);
}

Html state_and_order_fields(const Visit& visit) {
    const std::string failures = failed_state_names();
    return choice_field(visit, "State", "state",
                        {{"", "any"},
                         {"RUNNING", "running"},
                         {"PENDING", "pending"},
                         {"COMPLETED", "completed"},
                         {failures, "failed or timed out"},
                         {"REQUEUED,PREEMPTED", "requeued or preempted"},
                         {"CANCELLED", "cancelled"}}) +
           choice_field(visit, "Order", "sort",
                        {{"time", "latest first"}, {"energy", "most energy"}, {"waste", "most waste"}}, "time");
}

}  // namespace

Result<Period> period_in(const Visit& visit, std::string_view usual) {
    const WallTime now = wall_now();
    const std::string name = given(visit, "period", usual);
    const auto by_name = named_period(name, visit.zone, now);
    if (!by_name) {
        return fail("period: '" + clipped(name, 40) +
                    "' is not a period. Give one such as 30d, this-month, last-year, 2026, 2026-01 or all.");
    }
    if (!has_dates(visit)) return *by_name;
    Period period;
    for (const auto& [end, into] : {std::pair{"since", &period.since}, std::pair{"until", &period.until}}) {
        if (given(visit, end).empty()) continue;
        const auto moment = moment_option(end, clipped(given(visit, end), 40), visit.zone, now);
        if (!moment) return fail(moment.error());
        *into = *moment;
    }
    if (period.since && period.until && *period.since >= *period.until)
        return fail("the period must end after it begins. For one day, give the next day as its end.");
    return period;
}

Html choice_field(const Visit& visit, std::string_view label, const std::string& name, const Choices& choices,
                  std::string_view usual) {
    const std::string chosen = visit.argument(name, usual);
    Html options;
    const auto add = [&](std::string_view value, std::string_view text) {
        options += format_html(R"(<option value="{}"{}>{}</option>)", value, value == chosen ? " selected" : "", text);
    };
    for (const auto& [value, text] : choices) add(value, text);
    if (std::ranges::none_of(choices, [&](const auto& choice) { return choice.first == chosen; })) add(chosen, chosen);
    return format_html("<label>{}<select name=\"{}\">{}</select></label>\n", label, name, options);
}

Html text_field(const Visit& visit, std::string_view label, const std::string& name, std::string_view usual) {
    return format_html("<label>{}<input name=\"{}\" value=\"{}\" size=\"10\" placeholder=\"any\"></label>\n", label,
                       name, visit.argument(name, usual));
}

Html period_field(const Visit& visit, std::string_view usual) {
    return period_links(visit, usual) + (visit.kept().contains("period") ? hidden_field(visit, "period") : "") +
           date_field(visit, "From", "since") + date_field(visit, "To the start of", "until");
}

Html user_field(const Visit& visit) { return visit.sees_others ? text_field(visit, "User", "user", visit.login) : ""; }

Html fields_if_given(const Visit& visit, std::initializer_list<const char*> names) {
    Html fields;
    for (const char* name : names) {
        if (!given(visit, name).empty()) fields += text_field(visit, with_capital(name), name);
    }
    return fields;
}

Html filter_form(const Visit& visit, const Html& fields) {
    return format_html("<form class=\"filters\" action=\"{}\">\n{}<button>Show</button></form>\n",
                       visit.address(visit.path), fields);
}

std::string form_page(const Visit& visit, std::string_view title, const Html& form, std::string_view problem) {
    const Html alert = format_html("<p class=\"problem\" role=\"alert\">{}</p>\n", with_capital(std::string{problem}));
    Arguments subject;
    if (visit.path == "/workflows/run") subject = {{"run", visit.argument("run")}, {"user", visit.argument("user")}};
    return portal_page(visit, title,
                       page_heading(title, "") + alert + form +
                           element("p", "links", visit.link("Clear all filters", visit.path, subject)));
}

Html jobs_form(const Visit& visit) {
    const Html search = format_html(
        "<label class=\"search\">Job<input type=\"search\" name=\"job\" value=\"{}\" "
        "placeholder=\"An id, a name or a part of a name\"></label>\n",
        visit.argument("job"));
    return filter_form(visit, search + period_field(visit) + user_field(visit) +
                                  text_field(visit, "Project", "account") + text_field(visit, "Tag", "tag") +
                                  fields_if_given(visit, {"name", "partition", "node", "efficiency"}) +
                                  state_and_order_fields(visit));
}

Html array_form(const Visit& visit) {
    return filter_form(visit, period_field(visit, "all") +
                                  fields_if_given(visit, {"tag", "partition", "node", "efficiency"}) +
                                  state_and_order_fields(visit));
}

Html advice_form(const Visit& visit) {
    return filter_form(visit, period_field(visit) + user_field(visit) + text_field(visit, "Project", "account") +
                                  text_field(visit, "Tag", "tag") + fields_if_given(visit, {"name", "partition"}));
}

Html workflows_form(const Visit& visit) { return filter_form(visit, period_field(visit) + user_field(visit)); }

Html workflow_form(const Visit& visit) {
    return filter_form(visit, period_field(visit, "all") + hidden_field(visit, "run") + hidden_field(visit, "user"));
}

}  // namespace sjoule
