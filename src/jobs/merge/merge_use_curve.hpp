#pragma once

#include "jobs/merge/merge.hpp"

namespace sjoule {

// What a part has used, in joules and seconds. It is 0 for what was never read.
struct Use {
    std::array<double, 4> by_part{};
    std::array<double, 4> by_quality{};
    double held = 0;
    double covered = 0;
    double covered_whole = 0;
    double gpu_busy = 0;
    double gpu_watched = 0;

    [[nodiscard]] double joules() const { return by_part[0] + by_part[1] + by_part[2] + by_part[3]; }
    // Calls `change(own, other)` for each amount.
    void combine(const Use& other, const auto& change) {
        for (std::size_t i = 0; i < by_part.size(); ++i) {
            change(by_part.at(i), other.by_part.at(i));
            change(by_quality.at(i), other.by_quality.at(i));
        }
        for (const auto amount : {&Use::held, &Use::covered, &Use::covered_whole, &Use::gpu_busy, &Use::gpu_watched})
            change(this->*amount, other.*amount);
    }
};

// What a part had used by some time, and the readings around that time. Both are that time if it was read then.
struct UseSoFar {
    Use use;
    WallTime read_before;
    WallTime read_after;
    bool knows_gpu_use = true;
};

// An amount that grows over a part's life, as far as readings show it.
class GrowthCurve {
public:
    explicit GrowthCurve(WallTime start) : knots_{{start, 0, 0}} {}

    // An empty amount is unknown. A piece that is not after the last one is passed over.
    void add(WallTime end, Real amount);

    struct Knot {
        WallTime at;
        double amount = 0;
        double unknown_seconds = 0;
    };
    [[nodiscard]] Knot at(WallTime time) const;
    [[nodiscard]] std::pair<WallTime, WallTime> knots_around(WallTime time) const;

private:
    std::vector<Knot> knots_;
};

// A part's use over time. The part's own marks fix it at their times. Between them it follows the part's series, or
// else its quarter hours, or else the clock.
class UseCurve {
public:
    UseCurve(const NodeUsage& part, const MergeContext& context);

    [[nodiscard]] UseSoFar at(WallTime time);
    [[nodiscard]] const Use& total() const { return fixed_.back().second.use; }

private:
    using Curves = std::vector<GrowthCurve>;

    void read_curves();
    void take_series(const Series& series);
    void take_quarters(const std::map<WallTime, Microjoules>& quarters);

    const NodeUsage& part_;
    const MergeContext& context_;
    std::vector<std::pair<WallTime, UseSoFar>> fixed_;
    bool has_read_curves_ = false;
    std::array<Curves, 4> energy_by_part_;
    Curves gpu_busy_;
};

}  // namespace sjoule
