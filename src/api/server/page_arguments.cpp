#include "api/server/page_arguments.hpp"

#include <fmt/format.h>

#include "api/http/history_routes.hpp"
#include "api/server/portal.hpp"
#include "core/model/text.hpp"
#include "jobs/totals/state_options.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_pages = 2000;

std::string_view right_form_of(std::string_view filter) {
    if (filter == "sort") return "an order. Give time, energy or waste";
    if (filter == "node") return "a list of nodes. Give one such as gpu01 or gpu[01-04],fat1";
    if (filter == "efficiency") return "a bound. Give one such as cpu<50% or gpu>=0.8";
    return "valid here. Give a shorter text";
}

// The filter as the API takes it. People put spaces after commas, and write states in any of their forms.
Result<std::string> api_form_of(const std::string& filter, std::string_view value) {
    const bool is_list = filter == "user" || filter == "account" || filter == "partition" || filter == "state";
    if (!is_list) return std::string{value};
    std::vector<std::string> items;
    for (const std::string_view item : split(value, ',')) {
        if (filter != "state") {
            items.emplace_back(trim(item));
            continue;
        }
        const auto state = state_option(filter, clipped(item, 40));
        if (!state) return fail(state.error());
        items.push_back(to_string(*state));
    }
    return fmt::format("{}", fmt::join(items, ","));
}

}  // namespace

HttpResult<void> only_arguments(const Visit& visit, std::vector<std::string_view> names) {
    for (const auto& [name, value] : visit.arguments) {
        if (name.empty() || std::ranges::find(names, name) != names.end()) continue;
        std::ranges::sort(names);
        return http_error(bad_request, fmt::format("this page has no argument '{}'. It takes {}{}.", clipped(name, 40),
                                                   names.empty() ? "none" : "", fmt::join(names, ", ")));
    }
    return {};
}

HttpResult<std::size_t> page_number(const Visit& visit) {
    const auto page = parse_integer<std::size_t>(visit.argument("page", "1"));
    if (page < 1 || page > most_pages) return http_error(bad_request, "page must be a number from 1 to 2000.");
    return *page;
}

HttpResult<HistoryQuery> query_in(const Visit& visit, ArgumentNames filters, ArgumentNames others,
                                  std::string_view usual) {
    std::vector<std::string_view> names{"period", "since", "until"};
    names.insert(names.end(), filters.begin(), filters.end());
    names.insert(names.end(), others.begin(), others.end());
    if (const auto known = only_arguments(visit, std::move(names)); !known) return tl::unexpected{known.error()};
    Arguments arguments;
    for (const char* name : filters) {
        const std::string value{trim(visit.argument(name))};
        if (value.empty()) continue;
        const auto text = api_form_of(name, value);
        if (!text) return http_error(bad_request, text.error().message);
        if (!parse_history_query({{name, *text}}))
            return http_error(bad_request,
                              fmt::format("{}: '{}' is not {}.", name, clipped(value, 40), right_form_of(name)));
        arguments[name] = *text;
    }
    auto query = parse_history_query(arguments);
    const auto period = query.and_then([&](const HistoryQuery&) { return period_in(visit, usual); });
    if (!period) return http_error(bad_request, period.error().message);
    query->filter.period = *period;
    query->zone = visit.zone;
    return *query;
}

void default_to_own_jobs(const Visit& visit, HistoryQuery& query) {
    if (visit.sees_others && !visit.arguments.contains("user")) query.filter.users = {visit.login};
}

HttpReply form_reply(const Visit& visit, std::string_view title, const Html& form, const HttpError& error) {
    HttpReply reply = page_reply(form_page(visit, title, form, error.message));
    reply.status = error.status;
    return reply;
}

}  // namespace sjoule
