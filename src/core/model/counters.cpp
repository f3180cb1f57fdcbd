#include "core/model/counters.hpp"

#include <algorithm>
#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <limits>

#include "core/model/text.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_events = 32;
constexpr std::size_t longest_name = 100;
constexpr std::size_t longest_note = 600;

bool is_name(std::string_view name, std::string_view also) {
    const auto is_allowed = [&](char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
               also.find(c) != std::string_view::npos;
    };
    return !name.empty() && name.size() <= longest_name && std::all_of(name.begin(), name.end(), is_allowed);
}

bool is_event_name(std::string_view name) { return is_name(name, ":=.-"); }

// For a decimal point in any locale. to_chars and from_chars would make the plugin link libm.
locale_t plain_locale() {
    static locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    return plain;
}

std::string text_of(double value) {
    std::array<char, 32> digits{};
    locale_t before = uselocale(plain_locale());
    std::snprintf(digits.data(), digits.size(), "%.17g", value);
    uselocale(before);
    return digits.data();
}

// The bounds keep every later sum finite.
std::optional<double> real_in(std::string_view text, double least, double most) {
    const std::string digits{text};
    char* end = nullptr;
    const double value = strtod_l(digits.c_str(), &end, plain_locale());
    const bool is_number = !digits.empty() && end == digits.c_str() + digits.size();
    return is_number && value >= least && value <= most ? std::optional{value} : std::nullopt;
}

std::optional<std::int64_t> count_in(std::string_view text, std::int64_t most) {
    const auto value = parse_integer<std::int64_t>(text);
    return value && *value >= 0 && *value <= most ? value : std::nullopt;
}

constexpr std::int64_t most_tasks = 1'000'000;
constexpr std::int64_t most_counted = std::numeric_limits<std::int64_t>::max();

void take_event(const std::vector<std::string_view>& fields, StepCounters& into) {
    const auto tasks = count_in(fields[2], most_tasks);
    const auto total = count_in(fields[3], most_counted);
    const auto least = count_in(fields[4], most_counted);
    const auto most = count_in(fields[5], most_counted);
    const auto share = real_in(fields[6], 0, 1);
    if (!is_event_name(fields[1]) || tasks.value_or(0) == 0 || !total || !least || !most || !share) return;
    if (into.events.size() < most_events)
        into.events.push_back({std::string{fields[1]}, *tasks, *total, *least, *most, *share});
}

void take_metric(const std::vector<std::string_view>& fields, StepCounters& into) {
    const auto kind = count_in(fields[2], 2);
    const auto value = real_in(fields[4], -1e30, 1e30);
    if (!kind || !value) return;
    into.metrics.push_back({printable(fields[1].substr(0, longest_name)), static_cast<GroupMetric::Kind>(*kind),
                            fields[3] == "1", *value});
}

}  // namespace

Result<CounterRequest> parse_counter_request(std::string_view text) {
    using Tool = CounterRequest::Tool;
    const auto colon = std::min(text.find(':'), text.size());
    const std::string tool = lower_case(text.substr(0, colon));
    const std::string_view list = text.substr(std::min(colon + 1, text.size()));
    if (text == "none") return CounterRequest{};
    if (tool == "likwid") {
        if (is_name(list, "")) return CounterRequest{Tool::likwid, {std::string{list}}};
        return fail("--energy-counters: give one group, as in likwid:FLOPS_DP. likwid-perfctr -a lists them.");
    }
    if (tool != "papi") {
        return fail("--energy-counters: '" + printable(text) +
                    "' names no tool. Give papi, papi:EVENT,EVENT, likwid:GROUP or none.");
    }
    CounterRequest request{Tool::papi, {}};
    for (const std::string_view name : split(list, ',')) {
        if (!is_event_name(name)) {
            return fail("--energy-counters: '" + printable(name) +
                        "' is not an event's name. papi_avail and papi_native_avail list them.");
        }
        add_once(request.names, std::string{name});
    }
    if (request.names.size() > most_events || text.size() > 1000)
        return fail("--energy-counters: give at most 32 events, in 1,000 characters.");
    return request;
}

bool is_clock_event(std::string_view name) {
    std::string plain = lower_case(name);
    std::replace(plain.begin(), plain.end(), '_', '-');
    plain = ":" + plain + ":";
    constexpr std::array endings{"task-clock:", ":cpu-clock:", "sw-cpu-clock:"};
    return std::any_of(endings.begin(), endings.end(),
                       [&](const char* each) { return plain.find(each) != std::string::npos; });
}

void EventCount::add_tasks(const EventCount& others) {
    least = tasks == 0 ? others.least : std::min(least, others.least);
    most = std::max(most, others.most);
    total += std::min(others.total, most_counted - total);
    tasks += others.tasks;
    running_share = std::min(running_share, others.running_share);
}

std::string encode_counters(const StepCounters& counters) {
    using std::to_string;
    std::string text;
    const auto line = [&](std::initializer_list<std::string> fields) {
        for (const std::string& field : fields) (text += printable(field)) += '\t';
        text.back() = '\n';
    };
    if (!counters.note.empty()) line({"note", counters.note.substr(0, longest_note)});
    if (counters.tasks > 0) line({"tasks", to_string(counters.tasks)});
    for (const EventCount& event : counters.events) {
        line({"event", event.name, to_string(event.tasks), to_string(event.total), to_string(event.least),
              to_string(event.most), text_of(event.running_share)});
    }
    if (!counters.group.empty()) line({"group", counters.group, to_string(counters.cpus), text_of(counters.seconds)});
    for (const GroupMetric& metric : counters.metrics) {
        line({"metric", metric.name, to_string(static_cast<int>(metric.kind)), metric.is_socket_wide ? "1" : "0",
              text_of(metric.value)});
    }
    return text;
}

StepCounters decode_counters(std::string_view text) {
    StepCounters counters;
    text = text.substr(0, largest_step_counters);
    // A line that was cut short would have a wrong number.
    for (const std::string_view line : split(text.substr(0, text.rfind('\n') + 1), '\n')) {
        const auto fields = split(line, '\t');
        const auto is = [&](std::string_view kind, std::size_t size) {
            return fields.size() >= size && fields[0] == kind;
        };
        if (is("note", 2)) counters.note = printable(fields[1].substr(0, longest_note));
        if (is("tasks", 2)) counters.tasks = count_in(fields[1], most_tasks).value_or(0);
        if (is("event", 7)) take_event(fields, counters);
        if (is("metric", 5)) take_metric(fields, counters);
        if (is("group", 4) && is_name(fields[1], "")) {
            counters.group = fields[1];
            counters.cpus = count_in(fields[2], most_tasks).value_or(0);
            counters.seconds = real_in(fields[3], 0, 1e9).value_or(0);
        }
    }
    return counters;
}

}  // namespace sjoule
