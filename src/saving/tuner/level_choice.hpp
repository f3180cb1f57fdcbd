#pragma once

#include <optional>
#include <vector>

#include "saving/tuner/steady_period.hpp"
#include "saving/tuner/tuner.hpp"

namespace sjoule {

// The largest share of the time at a level that can be added time. For a clock this is arithmetic. A power limit has no
// such bound, so there it is an assumption: that speed falls no faster than the square of the limit.
double worst_added_share(const TunerSetup& setup, std::size_t level);

// The state of the account, in seconds.
struct Balance {
    double spare = 0;   // What may still be added, after the margin.
    double margin = 0;  // What is held back because the added time is uncertain.
    double elapsed = 0;
    double next_sample = 0;  // How long the next sample may take.
};

// Decides which level to sample next.
class LevelChooser {
public:
    explicit LevelChooser(const TunerSetup& setup);

    // `hint` is a level that was good for a like job, or earlier in this one.
    [[nodiscard]] std::size_t next(const SteadyPeriod& period, const Balance& balance,
                                   std::optional<double> hint) const;

    // The fixed level that saves most within the allowance, by what is known now.
    [[nodiscard]] std::size_t best(const SteadyPeriod& period) const;

    [[nodiscard]] bool can_afford(std::size_t level, const Balance& balance) const;

private:
    struct Option {
        std::size_t level = 0;
        double power_drop = 0;
        double slowdown = 0;
        double gain = 0;
        double deviation = 0;  // Of the gain.
    };

    [[nodiscard]] std::vector<Option> options(const SteadyPeriod& period) const;
    [[nodiscard]] bool should_go_deeper(const std::vector<Option>& known) const;
    [[nodiscard]] std::optional<std::size_t> deeper_level(std::size_t deepest, const Balance& balance,
                                                          std::optional<double> hint) const;

    const TunerSetup& setup_;
    std::vector<std::size_t> grid_;  // The lowered levels that are far enough apart to be told from each other.
};

}  // namespace sjoule
