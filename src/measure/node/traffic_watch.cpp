#include "measure/node/traffic_watch.hpp"

#include <algorithm>

#include "core/model/ranges.hpp"

namespace sjoule {

constexpr std::array<Metric, std::tuple_size_v<TrafficCounts>> metric_by_traffic_count{
    Metric::node_in_bytes, Metric::node_out_bytes, Metric::node_opens, Metric::node_stats};

void TrafficWatch::take(const std::vector<Traffic>& reading) {
    for (const Traffic& each : reading)
        by_name_.try_emplace(each.name(), Followed{{each.network, each.device, {}}, each.counts});
    for (auto& [name, followed] : by_name_) {
        const auto found = std::ranges::find(reading, name, &Traffic::name);
        const TrafficCounts now = found != reading.end() ? found->counts : TrafficCounts{};
        const TrafficCounts before = std::exchange(followed.last, now);
        for (std::size_t i = 0; i < now.size(); ++i) {
            if (before.at(i) && now.at(i) >= before.at(i)) {
                add_known(followed.total.counts.at(i), std::optional{*now.at(i) - *before.at(i)});
            } else {
                followed.has_gap.at(i) = true;
            }
        }
    }
}

void TrafficWatch::resume(const std::vector<Traffic>& totals) {
    for (const Traffic& total : totals) by_name_[total.name()] = {total, {}, {true, true, true, true}};
}

void TrafficWatch::write_row(SeriesWriter& series) {
    for (auto& [name, followed] : by_name_) {
        for (std::size_t i = 0; i < followed.has_gap.size(); ++i) {
            const bool has_gap = std::exchange(followed.has_gap.at(i), false);
            if (const auto total = followed.total.counts.at(i))
                series.add_total(metric_by_traffic_count.at(i), name, total, !has_gap);
        }
    }
}

std::vector<Traffic> TrafficWatch::totals() const {
    return to_vector(by_name_, [](const auto& each) { return each.second.total; });
}

}  // namespace sjoule
