#include "jobs/totals/usage.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/model/hostlist.hpp"
#include "core/model/text.hpp"
#include "jobs/totals/prices.hpp"

namespace sjoule {
namespace {

constexpr std::int64_t unknown_time = std::numeric_limits<std::int32_t>::max();

std::optional<CalendarUnit> unit_of(std::optional<Grouping> grouping) {
    return grouping ? named<CalendarUnit>(calendar_unit_names, name_of(*grouping)) : std::nullopt;
}

// Makes `part` that much of the job. Its efficiencies stay those of the whole.
void take_portion(JobSummary& part, const JobSummary& job, double cpus, double gpus, double energy) {
    const auto scaled = [](Real amount, double share) { return amount ? Real{*amount * share} : std::nullopt; };
    part.mean_cpus = scaled(job.held_cpus(), cpus);
    if (const Count bytes = job.used.memory.allocated_bytes)
        part.used.memory.allocated_bytes = std::llround(*real(bytes) * cpus);
    part.gpu.boards = scaled(job.gpu.boards, gpus);
    part.used.energy.joules = scaled(job.used.energy.joules, energy);
    for (std::size_t i = 0; i < quality_names.size(); ++i)
        part.used.energy.by_quality.joules.at(i) = scaled(job.used.energy.by_quality.joules.at(i), energy);
    part.waste.joules = scaled(job.waste.joules, energy);
    part.saving.joules = scaled(job.saving.joules, energy);
    part.saving.joules_error = scaled(job.saving.joules_error, energy);
}

}  // namespace

UsageTotals::UsageTotals(Groupings by, const Period& period, TimeZone zone, const SiteSettings& site,
                         IntensitySeries grid)
    : by_{by},
      period_{period},
      divider_{std::move(zone), std::move(grid), varying_prices(site)},
      units_{unit_of(by.first), unit_of(by.second)},
      report_{by.first, {}, site, {}, {}} {
    report_.second_grouping = by.second;
}

std::int64_t UsageTotals::key_of(std::string_view name) {
    std::optional<std::int64_t>& place = places_[name];
    if (!place) {
        place = std::ssize(names_);
        names_.emplace_back(name);
    }
    return *place;
}

std::int64_t UsageTotals::key_of(Grouping grouping, const JobSummary& job) {
    switch (grouping) {
        case Grouping::account:
            return key_of(view_of(job.account));
        case Grouping::user:
            return key_of(view_of(job.user));
        case Grouping::partition:
            return key_of(view_of(job.partition));
        case Grouping::name:
            return key_of(view_of(job.name));
        case Grouping::tag:
            return key_of(view_of(job.tag));
        case Grouping::cluster:
            return key_of(job.cluster ? *job.cluster : usual_cluster_);
        default:
            return unknown_time;
    }
}

void UsageTotals::add(const JobSummary& job) {
    const auto portion = portion_in(period_, job);
    if (!portion) return;
    if (portion->span) extend(seen_, *portion->span);
    const Keys keys{key_of(by_.first, job), by_.second ? key_of(*by_.second, job) : 0};
    const double carbon_share = divider_.carbon_share(job, *portion);
    const Real price = divider_.price_in(job, *portion);
    const bool by_time = units_[0] || units_[1];
    if (!by_time && !by_.has(Grouping::node)) {
        groups_[keys].add(job, portion->share, carbon_share, price);
        return;
    }
    slices_.assign(1, {keys});
    if (by_time && portion->span) divide_by_time(job, *portion->span);
    if (by_.has(Grouping::node)) {
        add_by_node(job, *portion, carbon_share, price);
        return;
    }
    // A job can be in several of these groups and is once in the total, which therefore cannot be summed from them.
    Tally inside;
    inside.add(job, portion->share, carbon_share, price);
    report_.total.add(inside);
    add_slices(inside);
}

bool UsageTotals::can_take_groups() const {
    return !by_.has(Grouping::name) && !by_.has(Grouping::tag) && !by_.has(Grouping::node);
}

bool UsageTotals::takes_whole(const TimeSpan& span) {
    if (!holds_whole(period_, span)) return false;
    for (std::size_t level = 0; level < units_.size(); ++level) {
        const auto unit = units_.at(level);
        if (!unit) continue;
        // An instant at the span's end belongs to the unit that begins there.
        const auto& slices = divider_.calendar().divide({span.from, span.to + 1ms}, *unit);
        if (slices.size() != 1) return false;
        time_keys_.at(level) = slices.front().key;
    }
    return true;
}

std::int64_t UsageTotals::key_of(std::size_t level, const JobGroup& group) {
    const std::optional<Grouping> grouping = level == 0 ? by_.first : by_.second;
    if (!grouping || units_.at(level)) return time_keys_.at(level);
    if (grouping == Grouping::account) return key_of(group.account);
    if (grouping == Grouping::user) return key_of(group.user);
    return key_of(grouping == Grouping::partition ? group.partition : usual_cluster_);
}

void UsageTotals::add(const JobGroup& group) {
    extend(seen_, group.span);
    groups_[{key_of(0, group), key_of(1, group)}].add(group.tally);
    if (units_[0] || units_[1]) report_.total.add(group.tally);
}

void UsageTotals::add_slices(const Tally& part) {
    for (const auto& [keys, share, carbon_share, price] : slices_) groups_[keys].add(part, share, carbon_share, price);
}

void UsageTotals::divide_by_time(const JobSummary& job, const TimeSpan& span) {
    if (units_[0] && units_[1]) {
        divide_by_two_times(job, span);
        return;
    }
    const std::size_t level = units_[0] ? 0 : 1;
    Keys keys = slices_.front().keys;
    slices_.clear();
    for (const auto& [key, share, carbon_share, price] : divider_.divide(job, span, *units_.at(level))) {
        keys.at(level) = key;
        slices_.push_back({keys, share, carbon_share, price});
    }
}

// Within one day only the hour changes, so there the two divisions can be multiplied.
void UsageTotals::divide_by_two_times(const JobSummary& job, const TimeSpan& span) {
    const auto carbon_of = [&](const Portion& portion) { return divider_.carbon_share(job, portion); };
    const Portion whole = portion_in({span.from, span.to}, job).value_or(Portion{1, span});
    const double all_carbon = carbon_of(whole);
    std::map<Keys, Slice> slices;
    TimeSpan day{span.from, span.from};
    do {
        day = {day.to, std::min(end_of_local(24h, day.to, divider_.zone()), span.to)};
        const Portion part = portion_in({day.from, day.to}, job).value_or(whole);
        const double share = part.share / whole.share;
        const double carbon_share = all_carbon > 0 ? carbon_of(part) / all_carbon : share;
        const Real days_price = divider_.price_in(job, part);
        const std::vector firsts = divider_.divide(job, day, *units_[0]);
        for (const auto& second : divider_.divide(job, day, *units_[1])) {
            for (const auto& first : firsts) {
                const Keys keys{first.key, second.key};
                Slice& slice = slices.try_emplace(keys, Slice{keys, 0, 0}).first->second;
                const double added = share * first.share * second.share;
                slice.share += added;
                const Real hours_price = first.price ? first.price : second.price;
                // This is a sum until the last day has been added.
                if (job.price_per_kwh)
                    add_known(slice.price, Real{added * hours_price.value_or(days_price.value_or(*job.price_per_kwh))});
                slice.carbon_share += carbon_share * first.carbon_share * second.carbon_share;
            }
        }
    } while (day.to < span.to);
    slices_.clear();
    for (auto& [keys, slice] : slices) {
        if (slice.price) *slice.price /= slice.share;
        slices_.push_back(slice);
    }
}

void UsageTotals::add_by_node(const JobSummary& job, const Portion& portion, double carbon_share, Real price) {
    auto hosts = expand_hostlist(job.hostlist).value_or(std::vector<std::string>{});
    if (hosts.empty()) hosts.emplace_back();
    // A few bytes can name 100,000 nodes, and each gets a tally.
    if (constexpr std::size_t most_names = 500'000; names_.size() > most_names)
        throw std::length_error{"totals by node have a limit of 500,000 nodes and other names. Choose fewer jobs."};
    const auto count = static_cast<double>(hosts.size());
    JobSummary part = job;
    const auto tally_of = [&](const std::array<double, 3>& shares, std::size_t nodes) {
        take_portion(part, job, shares[0], shares[1], shares[2]);
        if (!job.hostlist.empty()) part.node_count = nodes;
        Tally tally;
        tally.add(part, portion.share, carbon_share, price);
        return tally;
    };
    // The shares are kept as floats, and must still add up to the whole.
    const bool is_uneven = job.node_portions.size() == hosts.size();
    std::array<double, 3> sums{};
    for (const auto [cpus, gpus, energy] : job.node_portions) sums = {sums[0] + cpus, sums[1] + gpus, sums[2] + energy};
    std::array<double, 3> kept{};
    std::size_t kept_nodes = 0;
    for (std::size_t i = 0; i < hosts.size(); ++i) {
        if (!only_nodes_.empty() && !std::ranges::binary_search(only_nodes_, hosts[i])) continue;
        const auto [cpus, gpus, energy] = is_uneven ? job.node_portions[i] : NodePortion{};
        std::array<double, 3> shares{cpus, gpus, energy};
        for (std::size_t kind = 0; kind < shares.size(); ++kind) {
            shares.at(kind) = is_uneven && sums.at(kind) > 0 ? shares.at(kind) / sums.at(kind) : 1 / count;
            kept.at(kind) += shares.at(kind);
        }
        ++kept_nodes;
        const std::int64_t node = key_of(hosts[i]);
        for (Slice& slice : slices_) slice.keys.at(by_.first == Grouping::node ? 0 : 1) = node;
        add_slices(tally_of(shares, 1));
    }
    if (kept_nodes > 0) report_.total.add(tally_of(kept, kept_nodes));
}

Text UsageTotals::label_of(std::size_t level, std::int64_t key) const {
    if (const auto unit = units_.at(level)) return key == unknown_time ? Text{} : calendar_label(*unit, key);
    return level == 0 || by_.second ? known_text(names_.at(static_cast<std::size_t>(key))) : std::nullopt;
}

UsageReport UsageTotals::finish() && {
    struct Entry {
        Keys keys;
        std::array<const Tally*, 2> sizes;  // Of all groups with its first key, and its own.
    };
    std::unordered_map<std::int64_t, Tally> by_first_key;
    std::vector<Entry> entries;
    entries.reserve(groups_.size());
    for (const auto& [keys, tally] : groups_) {
        if (by_.second) by_first_key[keys[0]].add(tally);
        entries.push_back({keys, {by_.second ? &by_first_key[keys[0]] : &tally, &tally}});
    }
    std::ranges::sort(entries, [&](const Entry& a, const Entry& b) {
        const std::size_t level = a.keys[0] == b.keys[0] ? 1 : 0;
        if (units_.at(level)) return a.keys.at(level) < b.keys.at(level);
        if (uses_more(*a.sizes.at(level), *b.sizes.at(level))) return true;
        return !uses_more(*b.sizes.at(level), *a.sizes.at(level)) &&
               label_of(level, a.keys.at(level)) < label_of(level, b.keys.at(level));
    });
    const bool has_total = units_[0] || units_[1] || by_.has(Grouping::node);
    for (const auto& [keys, sizes] : entries) {
        report_.groups.push_back({label_of(0, keys[0]), *sizes[1], label_of(1, keys[1])});
        if (!has_total) report_.total.add(*sizes[1]);
    }
    report_.covers = report_period(period_, seen_, divider_.zone());
    return std::move(report_);
}

bool uses_more(const Tally& first, const Tally& second) {
    const auto size = [](const Tally& tally) {
        return std::tuple{tally.joules.value(), tally.core_hours.value(), tally.jobs};
    };
    return size(first) > size(second);
}

}  // namespace sjoule
