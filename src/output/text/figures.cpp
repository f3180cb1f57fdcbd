#include "output/text/figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/model/decimal.hpp"
#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"

namespace sjoule {
namespace {

WallTime on_clock(WallTime time, const TimeZone& zone) { return time + std::chrono::seconds{offset_of(zone, time)}; }

}  // namespace

std::string format_amount(Real amount) {
    if (!amount) return "";
    if (*amount <= 0 || *amount >= 99.95) return with_commas(with_decimals(*amount, 0));
    if (*amount < 1e-6) return "<0.000001";
    if (*amount >= 9.995) return with_decimals(*amount, 1);
    return with_decimals(*amount, std::max(2, 1 - static_cast<int>(std::floor(std::log10(*amount)))));
}

std::string format_money(Real amount) {
    if (amount && *amount < 0 && *amount > -0.005) return "0.00";
    if (!amount || std::abs(*amount) >= 99.995) return format_amount(amount);
    return *amount > 0 && *amount < 0.005 ? "<0.01" : with_decimals(rounded(*amount, 9), 2);
}

Unit common_energy_unit(double largest_joules) { return energy_unit(std::min(largest_joules, joules_per_kwh)); }

std::string energy_number(double joules, const Unit& unit) {
    const double scaled = joules / unit.size;
    if (scaled >= 999.5 && unit.size > 1) return format_amount(scaled);
    if (scaled <= 0 || scaled >= 0.0995) return unit.number(joules);
    if (scaled < 0.00005) return "<0.0001";
    return with_decimals(scaled, scaled >= 0.00995 ? 3 : 4);
}

std::string format_energy(Real joules, const Unit& unit) {
    return joules ? (energy_number(*joules, unit) + ' ').append(unit.name) : "";
}

std::string format_energy(Real joules) { return format_energy(joules, energy_unit(joules.value_or(0))); }

std::string format_marked_energy(Real joules, std::optional<Quality> quality, const Unit& unit) {
    if (!joules) return "";
    if (quality == Quality::estimated) return '~' + format_energy(joules, unit);
    return (quality == Quality::accounting ? "*" : "") + format_energy(joules, unit);
}

std::string lower_bound_if(bool is_short, std::string figure) {
    if (!is_short || figure.empty()) return figure;
    // More than "<0.01" is known only to be more than 0.
    if (const auto tiny = figure.find('<'); tiny != std::string::npos)
        figure.replace(tiny, figure.find(' ', tiny) - tiny, "0");
    return '>' + figure;
}

std::string format_share(const Ratio& ratio) {
    const Real value = ratio.shown();
    if (!value || !ratio.at_most) return format_percent(value);
    return fmt::format("<={:.0f}%", *value > 0 ? std::max(*value * 100, 1.0) : 0);
}

std::string basis_mark(const Ratio& ratio) {
    return ratio.is_partial() ? " [" + format_percent(ratio.basis) + "]" : "";
}

std::string format_ratio(const Ratio& ratio) { return format_share(ratio) + basis_mark(ratio); }

std::string describe_basis(const Ratio& ratio) {
    if (!ratio.value || ratio.basis >= Ratio::full_basis) return "";
    return fmt::format("{} {} of the {}", ratio.shown() ? "from" : "known for only", format_percent(ratio.basis),
                       ratio.whole);
}

std::string ratio_key(const std::vector<Ratio>& ratios) {
    std::string text;
    if (std::ranges::any_of(ratios, [](const Ratio& ratio) { return ratio.shown() && ratio.at_most; }))
        add_sentence(text, "<= is GPU use at its peak, which is all that Slurm records. The mean is at most that.");
    if (std::ranges::any_of(ratios, &Ratio::is_partial))
        add_sentence(text, "[ ] is the share of the hours or energy for which that figure is known.");
    if (std::ranges::any_of(ratios, [](const Ratio& ratio) { return ratio.value && !ratio.shown(); })) {
        add_sentence(text, fmt::format("A figure that is known for less than {} of the hours or energy is left out.",
                                       format_percent(Ratio::least_basis)));
    }
    return text;
}

std::string format_percent(Real ratio) {
    if (!ratio) return "";
    if (*ratio > 1e-6 && *ratio <= 0.005) return "<1%";
    if (*ratio >= 0.995 && *ratio < 1 - 1e-6) return ">99%";
    return with_decimals(*ratio * 100, 0) + '%';
}

std::string format_elapsed(Real seconds) { return seconds ? format_duration(*seconds) : ""; }

std::int32_t offset_of(const TimeZone& zone, WallTime time) { return zone.offset_at(to_unix_seconds(time)); }

std::string format_local_time(WallTime time, const TimeZone& zone) {
    std::string text = format_timestamp(on_clock(time, zone));
    const auto date_end = text.find('T');
    text.at(date_end) = ' ';
    text.resize(date_end + 6);
    return text;
}

std::string format_offsets(const TimeZone& zone) {
    std::set<std::int32_t> offsets{zone.first_offset};
    for (const auto& change : zone.changes) offsets.insert(change.offset);
    std::string text = "UTC";
    if (offsets == std::set<std::int32_t>{0}) return text;
    const char* separator = "";
    for (const std::int64_t offset : offsets) {
        text += fmt::format("{}{}{:02}:{:02}", std::exchange(separator, "/"), offset < 0 ? '-' : '+',
                            std::abs(offset) / 3600, std::abs(offset) / 60 % 60);
    }
    return text;
}

std::string format_zoned_time(WallTime time, const TimeZone& zone) {
    return format_local_time(time, zone) + " " + format_offsets({offset_of(zone, time), {}});
}

std::string format_period(const ReportPeriod& covers) {
    const auto [since, until] = covers.period;
    const auto local = [&](WallTime time) { return format_local_time(time, covers.zone); };
    const auto date = [&](WallTime time) { return local(time).substr(0, local(time).find(' ')); };
    const auto is_midnight = [&](WallTime time) { return on_clock(time, covers.zone).time_since_epoch() % 24h == 0s; };
    if (!since && !until) return "";
    const std::string zone = " (" + format_offsets(covers.zone) + ")";
    if (!since || !until) return (since ? "since " + local(*since) : "until " + local(*until)) + zone;
    if (*since >= *until || !is_midnight(*since) || !is_midnight(*until)) {
        return local(*since) + " to " + local(*until) + zone;
    }
    const std::string last = date(*until - 1s);
    return date(*since) + (date(*since) == last ? "" : " to " + last) + zone;
}

}  // namespace sjoule
