#include "health/like_nodes.hpp"

#include <span>

namespace sjoule {
namespace {

constexpr int nodes_that_can_agree = 3;

double idle_tolerance_watts(double usual_watts) { return std::max(0.25 * usual_watts, 30.0); }

double lower_median(std::span<const double> sorted) { return sorted[(sorted.size() - 1) / 2]; }

}  // namespace

bool is_far_above(double watts, double usual_watts) { return watts > usual_watts + idle_tolerance_watts(usual_watts); }

bool is_far_below(double watts, double usual_watts) { return watts < usual_watts - idle_tolerance_watts(usual_watts); }

bool departs_from(const LikeIdle& like, double watts) {
    return like.watts && (is_far_above(watts, *like.watts) || (like.is_agreed && is_far_below(watts, *like.watts)));
}

void IdlePoll::add_node(const std::vector<IdleReading>& readings) {
    ++nodes_;
    for (const auto& [kind, watts] : readings) {
        Votes& votes = by_kind_[kind];
        if (!watts || !std::isfinite(*watts) || *watts <= 0) {
            ++votes.unknown;
            continue;
        }
        votes.watts.push_back(*watts);
        if (std::exchange(votes.last_node, nodes_) != nodes_) ++votes.nodes;
    }
}

std::map<std::string, LikeIdle> IdlePoll::result() && {
    std::map<std::string, LikeIdle> all;
    for (auto& [kind, votes] : by_kind_) {
        if (votes.watts.size() < 2) continue;
        LikeIdle& like = all[kind] = {kind, std::nullopt, false};
        std::ranges::sort(votes.watts);
        const double middle = lower_median(votes.watts);
        // The sick ones must not shift the figure that they are judged by.
        std::vector<double> near = votes.watts;
        std::erase_if(near, [&](double watts) { return is_far_above(watts, middle) || is_far_below(watts, middle); });
        const bool are_enough = votes.nodes >= nodes_that_can_agree;
        // Many nodes that do not agree are of several builds, or half-way through a change.
        if (are_enough && 3 * near.size() < 2 * votes.watts.size()) continue;
        like.watts = std::round(lower_median(near));
        like.is_agreed = are_enough && votes.watts.size() >= votes.unknown;
    }
    return all;
}

}  // namespace sjoule
