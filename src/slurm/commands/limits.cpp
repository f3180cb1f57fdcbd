// What Slurm's commands print about the limits on a job's time.
#include <cmath>

#include "core/model/duration.hpp"
#include "core/model/text.hpp"
#include "slurm/commands/replies.hpp"

namespace sjoule {
namespace {

// Slurm prints memory in MiB or with a suffix, and may give any other large count a suffix too. Each is 1,024 times
// the one before.
std::optional<double> tres_count_in(std::string_view name, const std::string& text) {
    char* end = nullptr;
    const double number = std::strtod(text.c_str(), &end);
    if (end == text.c_str()) return std::nullopt;
    if (*end == '\0') return number;
    const auto suffix = std::string_view{"KMGTP"}.find(*end);
    if (suffix == std::string_view::npos) return std::nullopt;
    return std::ldexp(number, 10 * (static_cast<int>(suffix) + (name == "mem" ? -1 : 1)));
}

Result<TresCounts> tres_counts_in(std::string_view list) {
    TresCounts counts;
    for (const std::string_view entry : split(list, ',')) {
        const auto equals = entry.rfind('=');
        const std::string_view name = entry.substr(0, equals);
        const auto count = tres_count_in(name, std::string{entry.substr(equals + 1)});
        if (equals == std::string_view::npos || !count)
            return fail("Slurm printed '" + printable(entry) + "' in a list of resources");
        counts[std::string{name}] = *count;
    }
    return counts;
}

}  // namespace

Result<JobAllowance> parse_allowance(std::string_view text) {
    const auto cells = split(trim(text), '|');
    if (cells.size() != 2) return fail("squeue did not print the job's time limit");
    return tres_counts_in(cells[1]).map([&](TresCounts allocated) {
        const auto limit = parse_duration(cells[0]);
        return JobAllowance{limit ? std::optional{std::chrono::floor<std::chrono::minutes>(*limit)} : std::nullopt,
                            std::move(allocated)};
    });
}

Result<std::vector<TresCounts>> parse_tres_lists(std::string_view text) {
    const auto lines = split(text, '\n');
    std::vector<TresCounts> lists;
    for (const std::string_view line : std::set<std::string_view>{lines.begin(), lines.end()}) {
        if (line.empty()) continue;
        auto counts = tres_counts_in(line);
        if (!counts) return fail(counts.error());
        lists.push_back(std::move(*counts));
    }
    return lists;
}

Result<std::vector<Reservation>> parse_reservations(std::string_view text) {
    std::vector<Reservation> reservations;
    for (const std::string_view line : split(text, '\n')) {
        if (!line.starts_with("ReservationName=")) continue;
        const auto value_of = [fields = words(line)](std::string_view key) -> std::optional<std::string_view> {
            const auto field = std::ranges::find_if(fields, [&](auto each) { return each.starts_with(key); });
            return field == fields.end() ? std::nullopt : std::optional{field->substr(key.size())};
        };
        const auto start = parse_integer<std::int64_t>(value_of("StartTime=").value_or(""));
        const auto nodes = value_of("Nodes=");
        if (!start || !nodes) return fail("scontrol printed a reservation without its start or its nodes");
        if (*nodes != "(null)") reservations.push_back({from_unix_seconds(*start), std::string{*nodes}});
    }
    return reservations;
}

}  // namespace sjoule
