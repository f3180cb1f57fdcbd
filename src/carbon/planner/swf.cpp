#include <fmt/core.h>

#include "carbon/planner/workload.hpp"
#include "core/model/text.hpp"

namespace sjoule {
namespace {

// Places in a line, from 0.
enum Field : std::uint8_t { submit = 1, run = 3, held = 4, asked = 7, limit = 8, status = 10, user = 11, program = 13 };

constexpr std::size_t field_count = 18;

Count header_value(std::string_view line, std::string_view label) {
    const auto parts = split(line.substr(1), ':');
    if (parts.size() != 2 || trim(parts[0]) != label) return std::nullopt;
    return parse_integer<std::uint32_t>(trim(parts[1]));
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
    SwfTrace trace;
    Count origin;
    int number = 0;
    for (const std::string_view untrimmed : split(text, '\n')) {
        const std::string_view line = trim(untrimmed);
        ++number;
        if (line.empty() || line.starts_with('#')) continue;
        if (line.starts_with(';')) {
            if (const Count start = header_value(line, "UnixStartTime")) origin = start;
            if (const Count most = header_value(line, "MaxProcs")) trace.processors = most;
        } else if (const auto added = add_job(trace, words(line)); !added) {
            return fail(fmt::format("line {}: {}. Mend it, or put a ; before it.", number, added.error().message));
        }
    }
    trace.is_dated = origin > 0;
    for (TraceJob& job : trace.jobs) job.submit += std::chrono::seconds{origin.value_or(0)};
    return trace;
}

}  // namespace sjoule
