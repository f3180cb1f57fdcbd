#include "api/http/history_routes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/model/hostlist.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"

namespace sjoule {
namespace {

constexpr std::array name_lists{std::pair{"user", &JobFilter::users}, std::pair{"account", &JobFilter::accounts},
                                std::pair{"partition", &JobFilter::partitions}};

constexpr std::array switches{
    std::pair{"all_users", &HistoryQuery::all_users}, std::pair{"hardware", &HistoryQuery::with_hardware},
    std::pair{"or_job", &HistoryQuery::run_may_be_job}, std::pair{"spans", &HistoryQuery::with_spans},
    std::pair{"trial", &HistoryQuery::with_trial}};
constexpr std::size_t longest_pattern = 1024;

std::optional<double> parse_amount(std::string_view text) {
    const auto value = parse_integer<double>(text);
    return value && *value >= 0 && *value <= 1e9 ? value : std::nullopt;
}

// "3600,1774746000:7200,1792890000:3600": the first offset, then each change and the offset after it.
std::string zone_text(const TimeZone& zone, const Period& period) {
    const auto seconds = [](WallTime time) { return time.time_since_epoch() / 1s; };
    const std::int64_t since = period.since ? seconds(*period.since) : 0;
    std::string text = std::to_string(zone.offset_at(since));
    for (const auto& [at, offset] : zone.changes) {
        if (at > since && (!period.until || at <= seconds(*period.until))) text += fmt::format(",{}:{}", at, offset);
    }
    return text;
}

std::optional<TimeZone> parse_zone(std::string_view text) {
    constexpr std::int32_t day = 86400;
    const auto entries = split(text, ',');
    TimeZone zone;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        const auto fields = split(entries[i], ':');
        const auto offset = fields.size() == (i == 0 ? 1U : 2U) ? parse_integer<std::int32_t>(fields.back()) : day;
        if (!offset || *offset <= -day || *offset >= day) return std::nullopt;
        if (i == 0) {
            zone.first_offset = *offset;
            continue;
        }
        const auto at = parse_integer<std::uint32_t>(fields.front());
        if (!at || (!zone.changes.empty() && *at <= zone.changes.back().at_unix)) return std::nullopt;
        zone.changes.push_back({*at, *offset});
    }
    return zone;
}

template <class T, class Into>
bool take(const std::optional<T>& value, Into& into) {
    // NOLINTNEXTLINE(bugprone-optional-value-conversion): only some targets are optional.
    if (value) into = *value;
    return value.has_value();
}

template <class T, class Parse>
bool take_each(std::string_view list, std::vector<T>& into, Parse parse) {
    for (const auto text : split(list, ',')) {
        const auto value = parse(text);
        if (!value) return false;
        into.push_back(*value);
    }
    return true;
}

bool take_argument(const std::string& name, const std::string& text, HistoryQuery& query) {
    JobFilter& filter = query.filter;
    for (const auto& [list_name, list] : name_lists) {
        if (name == list_name) return take_each(text, filter.*list, [](auto each) { return Text{each}; });
    }
    for (const auto& [switch_name, member] : switches) {
        if (name == switch_name) return text == "1" && take(std::optional{true}, query.*member);
    }
    if (name == "name") return text.size() <= longest_pattern && take(Text{text}, filter.name);
    if (name == "name_part") return text.size() <= longest_pattern && take(Text{text}, filter.name_part);
    if (name == "tag") return take(Text{text}, filter.tag);
    if (name == "node") return filter.set_nodes(text);
    if (name == "run") return take(Text{text}, query.run);
    if (name == "state") return take_each(text, filter.states, JobState::parse);
    if (name == "job") return take_each(text, filter.ids, parse_job_id);
    if (name == "efficiency") return take_each(text, filter.bounds, parse_efficiency_bound);
    if (name == "since") return take(parse_timestamp(text), filter.period.since);
    if (name == "until") return take(parse_timestamp(text), filter.period.until);
    if (name == "by") return parse_groupings(text).map([&](const Groupings& by) { query.by = by; }).has_value();
    if (name == "sort") return take(named<JobOrder>(order_names, text), query.order);
    if (name == "zone") return take(parse_zone(text), query.zone);
    if (name == "price") return take(parse_amount(text), query.price_per_kwh);
    if (name == "limit") return take(parse_integer<std::uint32_t>(text), query.most_jobs);
    if (name == "after") return take(Text{text}, query.after);
    return name == "tasks" && text == "1" && take(std::optional{false}, query.fold_arrays);
}

}  // namespace

Result<EfficiencyBound> parse_efficiency_bound(std::string_view text) {
    const auto sign = std::min(text.find_first_of("<>"), text.size());
    const auto of = named<Efficiency>(efficiency_names, lower_case(trim(text.substr(0, sign))));
    const bool below = text.substr(sign).starts_with('<');
    const bool at_least = text.substr(sign).starts_with(">=");
    std::string_view number = trim(text.substr(std::min(sign + (at_least ? 2 : 1), text.size())));
    const bool percent = number.ends_with('%');
    if (percent) number.remove_suffix(1);
    const auto amount = parse_amount(number);
    if (!of || !(below || at_least) || !amount || (!percent && *amount > 1)) {
        return fail("'" + std::string{text} + "' is not a bound such as cpu<50% or memory>=0.9");
    }
    return EfficiencyBound{*of, below, percent ? *amount / 100 : *amount};
}

HttpRequest history_route(std::string_view path, const HistoryQuery& query) {
    HttpRequest http{std::string{path}, {}, {}};
    const auto append = [&](const char* name, const std::string& value) {
        std::string& list = http.query[name];
        (list += list.empty() ? "" : ",") += value;
    };
    const JobFilter& filter = query.filter;
    for (const auto& [name, list] : name_lists) {
        for (const std::string& value : filter.*list) append(name, value);
    }
    for (const JobState& state : filter.states) append("state", to_string(state));
    for (const JobId& id : filter.ids) append("job", to_string(id));
    for (const auto& [of, below, ratio] : filter.bounds) {
        const std::string amount = ratio > 1 ? fmt::format("{}%", ratio * 100) : fmt::format("{}", ratio);
        append("efficiency", fmt::format("{}{}{}", efficiency_names.at(index_of(of)), below ? "<" : ">=", amount));
    }
    if (filter.period.since) append("since", format_timestamp(*filter.period.since));
    if (filter.period.until) append("until", format_timestamp(*filter.period.until));
    append("by", to_string(query.by));
    append("sort", std::string{name_of(query.order)});
    append("zone", zone_text(query.zone, filter.period));
    if (query.price_per_kwh) append("price", fmt::format("{}", *query.price_per_kwh));
    if (query.most_jobs > 0) append("limit", std::to_string(query.most_jobs));
    if (!query.after.empty()) append("after", query.after);
    for (const auto& [name, member] : switches) {
        if (query.*member) append(name, "1");
    }
    for (const auto& [name, text] : {std::pair{"name", filter.name},
                                     {"name_part", filter.name_part},
                                     {"tag", filter.tag},
                                     {"run", query.run},
                                     {"node", compress_hostlist(filter.nodes)}}) {
        if (!text.empty()) append(name, text);
    }
    if (!query.fold_arrays) append("tasks", "1");
    return http;
}

Result<HistoryQuery> parse_history_query(const std::map<std::string, std::string>& arguments) {
    HistoryQuery query;
    for (const auto& [name, text] : arguments) {
        if (!take_argument(name, text, query)) {
            return fail(
                fmt::format("the hub does not understand {}={}. docs/api.md has the arguments; the hub may also be "
                            "older than this command.",
                            name.substr(0, 40), text.substr(0, 80)));
        }
    }
    if (!query.after.empty() && !is_cursor(query.after, query.order))
        return fail("after must be the `next` of a page in the same order");
    const Period& period = query.filter.period;
    if (period.since && period.until && *period.since > *period.until) return fail("since is later than until");
    return query;
}

}  // namespace sjoule
