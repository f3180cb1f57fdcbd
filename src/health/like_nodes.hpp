#pragma once

#include <map>

#include "health/health_messages.hpp"

namespace sjoule {

// Whether an idle power differs from the usual one by more than like parts and the room's temperature explain.
bool is_far_above(double watts, double usual_watts);
bool is_far_below(double watts, double usual_watts);
// By as much of `like` as can be relied on.
bool departs_from(const LikeIdle& like, double watts);

// Finds the usual idle power of each kind of meter. A kind with fewer than two readings is left out.
class IdlePoll {
public:
    void add_node(const std::vector<IdleReading>& readings);
    [[nodiscard]] std::map<std::string, LikeIdle> result() &&;

private:
    struct Votes {
        std::vector<double> watts;
        int nodes = 0;
        int last_node = 0;
        std::size_t unknown = 0;  // Meters that have not been seen idle.
    };

    std::map<std::string, Votes> by_kind_;
    int nodes_ = 0;
};

}  // namespace sjoule
