#include "jobs/workflows/nextflow_trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/model/csv_cell.hpp"
#include "core/model/text.hpp"
#include "core/model/text_limits.hpp"
#include "core/model/timestamp.hpp"

namespace sjoule {
namespace {

using Units = std::initializer_list<std::pair<std::string_view, double>>;

// "1h 2m 3.5s" or "1.5 GB". A number alone is in the unit that has no name. A spreadsheet may have written 1,5.
Real amount_in(std::string_view text, Units units) {
    double sum = 0;
    while (!(text = trim(text)).empty()) {
        std::string digits{text.substr(0, text.find_first_not_of("0123456789.,Ee+"))};
        text = trim(text.substr(digits.size()));
        std::ranges::replace(digits, ',', '.');
        const std::string_view name = text.substr(0, text.find_first_of("0123456789 "));
        text.remove_prefix(name.size());
        const auto number = parse_integer<double>(digits);
        const auto* unit = std::ranges::find(units, name, &Units::value_type::first);
        if (!number || unit == units.end()) return std::nullopt;
        sum += *number * unit->second;
    }
    return sum < 0x1p60 ? Real{sum} : std::nullopt;
}

Real seconds_in(std::string_view text) {
    const Real seconds = amount_in(text, {{"", 0.001}, {"ms", 0.001}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}});
    return seconds < 0x1p31 ? seconds : std::nullopt;
}

// Nextflow's GB is 1024 MB.
Real bytes_in(std::string_view text) {
    return amount_in(text, {{"", 1}, {"B", 1}, {"KB", 0x1p10}, {"MB", 0x1p20}, {"GB", 0x1p30}, {"TB", 0x1p40}});
}

Real percent_in(std::string_view text) { return amount_in(text, {{"", 1}, {"%", 1}}); }

// pandas writes 2.0 for a whole number, in a column that has gaps.
std::string_view without_point(std::string_view text) {
    return text.ends_with(".0") ? text.substr(0, text.size() - 2) : text;
}

Real count_in(std::string_view text) {
    const Real count = amount_in(text, {{"", 1}});
    return count < 0x1p16 ? count : std::nullopt;
}

// Unix milliseconds, or "2026-01-31 14:00:00.250" on the clocks of the host that ran Nextflow.
std::optional<WallTime> time_in(std::string_view text, const TimeZone& zone) {
    if (const auto raw = parse_integer<std::int64_t>(without_point(text)))
        return *raw > 0 && *raw < 4'000'000'000'000 ? std::optional{WallTime{*raw * 1ms}} : std::nullopt;
    const std::size_t dot = std::min(text.find('.'), text.size());
    std::string stamp{text.substr(0, dot)};
    std::ranges::replace(stamp, ' ', 'T');
    const auto local = parse_timestamp(stamp + 'Z');
    const auto readings = local ? zone.read(to_unix_seconds(*local)) : std::nullopt;
    const double fraction = parse_integer<double>(text.substr(dot)).value_or(0);
    if (!readings || fraction >= 1) return std::nullopt;
    return from_unix_seconds(readings->earlier_unix) + std::llround(fraction * 1000) * 1ms;
}

std::optional<JobState> state_in(std::string_view status) {
    constexpr std::array<std::pair<std::string_view, JobState::Kind>, 6> states{{{"completed", JobState::completed},
                                                                                 {"failed", JobState::failed},
                                                                                 {"aborted", JobState::cancelled},
                                                                                 {"running", JobState::running},
                                                                                 {"submitted", JobState::pending},
                                                                                 {"new", JobState::pending}}};
    for (const auto& [name, state] : states) {
        if (lower_case(status) == name) return state;
    }
    return std::nullopt;
}

// Nextflow quotes nothing, so a quote counts only if a spreadsheet can have written it.
std::vector<std::string> cells_in(std::string_view line, char separator) {
    std::vector<std::string> cells;
    for (bool has_more = true; has_more;) {
        std::string cell;
        if (std::string_view rest = line; take_csv_cell(rest, {&separator, 1}, cell) == Quoting::good) {
            line = rest;
        } else {
            cell = line.substr(0, line.find(separator));
            line.remove_prefix(cell.size());
        }
        cells.emplace_back(trim(cell));
        has_more = !line.empty();
        if (has_more) line.remove_prefix(1);
    }
    return cells;
}

class TraceReader {
public:
    TraceReader(std::string_view header, const TimeZone& zone) : zone_{zone} {
        if (const std::size_t at = header.find_first_of("\t,;|"); at != std::string_view::npos) separator_ = header[at];
        header_ = cells_in(header, separator_);
        for (std::size_t place = 0; place < header_.size(); ++place) {
            std::string field = lower_case(header_[place]);
            std::ranges::replace(field, ' ', '_');
            places_.emplace(std::move(field), place);
        }
    }

    [[nodiscard]] bool names_tasks() const { return places_.contains("name") || places_.contains("process"); }

    void read(std::string_view text, std::size_t line) {
        line_ = line;
        cells_ = cells_in(text, separator_);
        while (cells_.size() > header_.size() && cells_.back().empty()) cells_.pop_back();
        if (cells_ == header_ || std::ranges::all_of(cells_, &std::string::empty)) return;
        if (cells_.size() != header_.size() || (cell("process").empty() && cell("name").empty())) {
            ++trace.skipped_rows;
            warn(fmt::format(
                "this row does not name a task with the header's {} fields, and is left out. Write the trace "
                "with tabs between its fields, and without the fields script and env.",
                header_.size()));
        } else if (lower_case(cell("status")) == "cached") {
            ++trace.cached_tasks;
        } else {
            trace.tasks.push_back(task());
        }
    }

    NextflowTrace trace;

private:
    void warn(const std::string& text) { trace.warnings.push_back(fmt::format("line {}: {}", line_, text)); }

    [[nodiscard]] std::string_view cell(std::string_view field) const {
        const auto place = places_.find(field);
        return place == places_.end() || cells_[place->second] == "-" ? std::string_view{} : cells_[place->second];
    }

    template <class Parse>
    auto value(std::string_view field, Parse parse) -> decltype(parse(field)) {
        if (cell(field).empty()) return std::nullopt;
        const auto parsed = parse(cell(field));
        if (!parsed) {
            warn(fmt::format("{} '{}' is not understood, and is left unknown. Give the trace as Nextflow wrote it.",
                             field, printable(cell(field).substr(0, 40))));
        }
        return parsed;
    }

    TraceTask task() {
        const auto whole = [](Real amount) { return amount ? Count{std::llround(*amount)} : std::nullopt; };
        const auto time = [&](std::string_view text) { return time_in(text, zone_); };
        TraceTask task;
        task.name = cell("name").empty() ? cell("process") : cell("name");
        task.process =
            cell("process").empty() ? task.name.substr(0, task.name.find(" (")) : std::string{cell("process")};
        task.job = parse_job_id(without_point(cell("native_id")));
        task.state = value("status", state_in);
        task.submit = value("submit", time);
        task.start = value("start", time);
        task.run_seconds = value("realtime", seconds_in);
        // The default fields have no start, but the time from submission to completion.
        const Real duration = value("duration", seconds_in);
        if (!task.start && task.submit && duration && task.run_seconds)
            task.start = *task.submit + std::llround(std::max(*duration - *task.run_seconds, 0.0) * 1000) * 1ms;
        if (const Real percent = value("%cpu", percent_in)) task.busy_cpus = *percent / 100;
        task.peak_bytes = whole(value("peak_rss", bytes_in));
        task.cpus = whole(value("cpus", count_in));
        task.memory_bytes = whole(value("memory", bytes_in));
        task.limit_seconds = whole(value("time", seconds_in));
        return task;
    }

    const TimeZone& zone_;
    char separator_ = '\t';
    std::vector<std::string> header_;
    std::map<std::string, std::size_t, std::less<>> places_;
    std::vector<std::string> cells_;
    std::size_t line_ = 0;
};

}  // namespace

Result<NextflowTrace> read_nextflow_trace(std::string_view text, const TimeZone& zone) {
    if (const auto checked = check_lines(text); !checked) return fail(checked.error());
    const auto lines = split(text, '\n');
    const auto header =
        std::ranges::find_if(lines, [&](std::string_view line) { return TraceReader{line, zone}.names_tasks(); });
    if (header == lines.end()) {
        return fail(
            "this is not a trace of Nextflow, since it has no header with a field called name or process. Give the "
            "file that nextflow run -with-trace writes.");
    }
    TraceReader reader{*header, zone};
    for (auto line = header + 1; line != lines.end(); ++line)
        reader.read(*line, static_cast<std::size_t>(line - lines.begin()) + 1);
    return std::move(reader.trace);
}

}  // namespace sjoule
