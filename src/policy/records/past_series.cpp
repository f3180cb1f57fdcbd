#include "policy/records/past_series.hpp"

#include <algorithm>

#include "policy/decision/judged_metrics.hpp"

namespace sjoule {
namespace {

// The block at the edge of two periods is read twice, so a period must have many blocks.
constexpr int ticks_in_a_period = 8640;

void add_joules(const Series& series, WallTime from, WallTime until, double& joules) {
    for (const Point& point : series.points) {
        if (point.end > from && point.end <= until) joules += static_cast<double>(point.value.value_or(0));
    }
}

}  // namespace

PastSeries::PastSeries(const ReadStore& read, std::vector<HeldNode> nodes, std::chrono::seconds tick,
                       TellShare tell_share)
    : read_{read}, nodes_{std::move(nodes)}, period_{ticks_in_a_period * tick}, tell_share_{std::move(tell_share)} {}

void PastSeries::advance(JobWatch& watch, const PolicyJob& job, WallTime until, const JobWatch::TakeTick& take) {
    if (nodes_.empty()) return;
    for_each_period(
        std::ranges::max_element(nodes_, {}, &HeldNode::from)->from, until, [&](WallTime from, WallTime to) {
            // The watch may take the tick that ends a moment after `to`.
            const SeriesScope scope{watch.judged_until().value_or(from), to + watch.tick(), is_judged};
            watch.advance(job, nodes_, [&](const HeldNode& node) { return series_of(node, scope); }, to, take);
        });
}

std::vector<double> PastSeries::joules_after(const std::vector<WallTime>& times, WallTime until) {
    std::vector<double> joules(times.size());
    if (times.empty()) return joules;
    for_each_period(std::ranges::min(times), until, [&](WallTime from, WallTime to) {
        for (const HeldNode& node : nodes_) {
            for (const Series& series : series_of(node, {from, to, is_energy})) {
                for (std::size_t i = 0; i < times.size(); ++i)
                    add_joules(series, std::max(from, times[i]), to, joules[i]);
            }
        }
    });
    return joules;
}

void PastSeries::for_each_period(WallTime from, WallTime until, const std::function<void(WallTime, WallTime)>& visit) {
    for (WallTime start = from; status_ && start < until; start += period_) {
        tell_share_(to_seconds(start - from) / to_seconds(until - from));
        visit(start, std::min<WallTime>(until, start + period_));
    }
}

std::vector<Series> PastSeries::series_of(const HeldNode& node, const SeriesScope& scope) {
    std::vector<Series> all;
    if (!status_) return all;
    status_ = read_([&](const StoreReader& store) {
        all = store.series(*node.parts.front(), scope);
        for (std::size_t part = 1; part < node.parts.size(); ++part) {
            for (const Series& series : store.series(*node.parts[part], scope)) append_series(all, series);
        }
    });
    return all;
}

}  // namespace sjoule
