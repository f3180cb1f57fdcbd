#include "saving/tuner/level_choice.hpp"

#include <algorithm>
#include <cmath>

namespace sjoule {
namespace {

// These are shares of the full setting.
constexpr double least_spacing = 0.015;
constexpr double longest_step = 0.07;

// The balance must cover an unseen rise of the job's own speed by this much. Such a rise and a large error of the
// account seldom come together, so they share a part of the margin.
constexpr double covered_hidden_rise = 0.1;

// Only a sample at full speed can show that the job has become faster. The longer the job has been steady, the less
// often that is checked.
bool is_time_for_full_speed(const SteadyPeriod& period, const Balance& balance) {
    const int most_samples_between = std::min(30, 2 + period.samples() / 5);
    return !period.knows_full_speed() || period.samples_since_full_speed() >= most_samples_between ||
           covered_hidden_rise * period.unconfirmed_seconds() > balance.spare + balance.margin / 4;
}

// An uncertain level gets the benefit of the doubt, until samples have removed it. A level that hardly lowers the power
// can only gain if the job runs faster there, so it gets only a few tries.
bool deserves_a_try(const SteadyPeriod& period, std::size_t level, double power_drop) {
    return power_drop > 0.005 || (period.samples_at(level) < 3 && period.samples() < 60);
}

}  // namespace

double worst_added_share(const TunerSetup& setup, std::size_t level) {
    const double share = setup.levels[level];
    return 1 - (setup.is_clock ? share : share * share);
}

LevelChooser::LevelChooser(const TunerSetup& setup) : setup_{setup} {
    double last = 1;
    for (std::size_t i = 1; i < setup.levels.size(); ++i) {
        const bool is_usable = setup.levels[i] > 0 && setup.levels[i] <= last - least_spacing;
        if (!is_usable) continue;
        last = setup.levels[i];
        grid_.push_back(i);
    }
}

std::vector<LevelChooser::Option> LevelChooser::options(const SteadyPeriod& period) const {
    const std::vector<std::size_t> reached{grid_.begin(), std::ranges::upper_bound(grid_, period.deepest_level())};
    const std::vector<CurvePoint> curve = period.curve(reached, setup_.levels);
    std::vector<Option> result;
    result.reserve(reached.size());
    for (std::size_t i = 0; i < reached.size(); ++i) {
        // Of two levels that save the same, the higher does less harm if the job changes.
        const double least_gain = 0.003 + 0.005 * (1 - setup_.levels[reached[i]]);
        result.push_back({reached[i], curve[i].power_drop, curve[i].slowdown,
                          curve[i].power_drop - curve[i].slowdown - least_gain,
                          std::sqrt(curve[i].slowdown_variance + period.power_variance(reached[i]))});
    }
    return result;
}

// The job may change or end during the next sample, so even the worst case of that sample must fit.
bool LevelChooser::can_afford(std::size_t level, const Balance& balance) const {
    const double earned = setup_.allowed_slowdown / (1 + setup_.allowed_slowdown);
    return (worst_added_share(setup_, level) - earned) * balance.next_sample <= balance.spare;
}

// The search goes on until the deepest level is clearly too slow, or clearly past the least energy.
bool LevelChooser::should_go_deeper(const std::vector<Option>& known) const {
    if (known.empty()) return true;
    const Option& deepest = known.back();
    // A limit that does not lower the power has not begun to act, so it says nothing of the lower ones.
    if (deepest.power_drop < 0.02 && deepest.slowdown < 0.1) return true;
    const double most_gain = std::max(0.0, std::ranges::max(known, {}, &Option::gain).gain);
    return deepest.slowdown - 1.5 * deepest.deviation < setup_.allowed_slowdown &&
           deepest.gain + 2.0 * deepest.deviation + 0.01 > most_gain;
}

std::optional<std::size_t> LevelChooser::deeper_level(std::size_t deepest, const Balance& balance,
                                                      std::optional<double> hint) const {
    // Speed can fall steeply below some level, so the steps are short, except on the way to the hint.
    const double from = setup_.levels[deepest];
    double lowest = from - longest_step;
    if (hint && *hint < lowest) lowest = *hint - 1e-6;
    std::optional<std::size_t> found;
    for (const std::size_t level : grid_) {
        if (level <= deepest) continue;
        if (!can_afford(level, balance) || (found && setup_.levels[level] < lowest)) break;
        found = level;
    }
    return found;
}

std::size_t LevelChooser::next(const SteadyPeriod& period, const Balance& balance, std::optional<double> hint) const {
    if (is_time_for_full_speed(period, balance)) return 0;
    const std::vector<Option> known = options(period);
    if (should_go_deeper(known)) {
        if (const auto level = deeper_level(period.deepest_level(), balance, hint)) return *level;
    }
    // Added time has a price in energy, which rises as the balance runs out. So the allowance goes to the levels that
    // save most for each second, and two levels take turns if the best slowdown lies between them.
    const double cushion = setup_.allowed_slowdown * (5 * balance.next_sample + 0.02 * balance.elapsed);
    const double price = 2.5 * std::exp(-std::max(0.0, balance.spare) / cushion);
    // A sample at full speed narrows the margin, which frees time to spend.
    double best_score = price * balance.margin / (2 * period.samples_at(0) * balance.next_sample);
    std::size_t choice = 0;
    for (const Option& option : known) {
        const double doubt = deserves_a_try(period, option.level, option.power_drop) ? option.deviation : 0;
        const double score = option.gain + doubt - price * option.slowdown;
        if (score <= best_score || !can_afford(option.level, balance)) continue;
        best_score = score;
        choice = option.level;
    }
    return choice;
}

std::size_t LevelChooser::best(const SteadyPeriod& period) const {
    std::size_t choice = 0;
    double most_gain = 0;
    for (const Option& option : options(period)) {
        const double sure_gain = option.gain - option.deviation;
        if (sure_gain <= most_gain || option.slowdown > std::log1p(setup_.allowed_slowdown)) continue;
        most_gain = sure_gain;
        choice = option.level;
    }
    return choice;
}

}  // namespace sjoule
