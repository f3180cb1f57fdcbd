#include <fmt/core.h>

#include "carbon/planner/workload.hpp"
#include "core/model/text.hpp"
#include "core/model/text_limits.hpp"

namespace sjoule {
namespace {

// Places in a line, from 0.
enum Field : std::uint8_t { submit = 1, run = 3, held = 4, asked = 7, limit = 8, status = 10, user = 11, program = 13 };

constexpr std::size_t field_count = 18;

// A remark may follow a number, as in "MaxNodes: 416 (48 interactive, 368 batch)". 0 and -1 mean unknown.
Count header_count(std::string_view value) {
    const Count number = parse_integer<std::uint32_t>(value.substr(0, value.find_first_of(" \t(")));
    return number > 0 ? number : std::nullopt;
}

void read_header_line(std::string_view line, SwfTrace& trace, Count& origin) {
    const auto colon = line.find(':');
    if (colon == std::string_view::npos) return;
    const std::string label = lower_case(trim(line.substr(1, colon - 1)));
    const std::string_view value = trim(line.substr(colon + 1));
    if (const Count number = header_count(value)) {
        if (label == "unixstarttime") origin = number;
        if (label == "maxprocs") trace.processors = number;
        if (label == "maxnodes") trace.nodes = number;
    }
    if (label == "starttime") trace.start_time = value;
    if (label == "timezonestring") trace.zone_name = value;
    if (label == "timezone") trace.zone_offset = parse_integer<std::int32_t>(value);
}

Result<> add_job(SwfTrace& trace, const std::vector<std::string_view>& fields) {
    if (fields.size() < field_count)
        return fail(
            fmt::format("it has {} fields, and SWF has {} with spaces between them", fields.size(), field_count));
    std::array<std::int64_t, field_count> numbers{};
    for (const Field field : {submit, run, held, asked, limit, status}) {
        const Real number = parse_integer<double>(fields[field]);
        if (!number || std::isnan(*number) || *number < -1 || *number >= 0x1p32 || (field == submit && *number < 0))
            return fail(
                fmt::format("field {} is '{}', which is no count of seconds or processors", field + 1, fields[field]));
        numbers.at(field) = std::llround(*number);
    }
    // These lines repeat a checkpointed job in parts.
    if (numbers[status] >= 2 && numbers[status] <= 4) return {};
    const std::int64_t size = numbers[held] > 0 ? numbers[held] : numbers[asked];
    if (numbers[run] <= 0 || size <= 0) {
        ++trace.jobs_that_never_ran;
        return {};
    }
    trace.jobs.push_back({from_unix_seconds(numbers[submit]), std::chrono::seconds{numbers[run]},
                          std::chrono::seconds{std::max<std::int64_t>(numbers[limit], 0)}, size, 0,
                          std::string{fields[user]}, std::string{fields[program]}});
    return {};
}

}  // namespace

Result<SwfTrace> read_swf(std::string_view text) {
    if (const auto checked = check_lines(text); !checked) return fail(checked.error());
    SwfTrace trace;
    Count origin;
    int number = 0;
    for (const std::string_view untrimmed : split(text, '\n')) {
        const std::string_view line = trim(untrimmed);
        ++number;
        if (line.empty() || line.starts_with('#')) continue;
        if (line.starts_with(';')) {
            read_header_line(line, trace, origin);
        } else if (const auto added = add_job(trace, words(line)); !added) {
            return fail(fmt::format("line {}: {}. Mend it, or put a ; before it.", number, added.error().message));
        }
    }
    trace.is_dated = origin > 0;
    for (TraceJob& job : trace.jobs) job.submit += std::chrono::seconds{origin.value_or(0)};
    return trace;
}

}  // namespace sjoule
