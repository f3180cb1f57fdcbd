#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "saving/tuner/tuner.hpp"

// A simulated job under the tuner, and the truth that the tuner cannot see. The tests and the benchmark share it.
namespace sjoule {

struct Setting {
    double level = 1;
    double relative_time = 1;
    double watts = 0;  // Of the job's whole share of the node.
};

using Curve = std::vector<Setting>;

// A part of a job. Its work is in seconds at full speed.
struct JobPart {
    Curve curve;
    double work = 0;
    double units_per_work = 1;  // It is 0 in a stall.
    std::size_t phase = 0;
};

struct SlowedJob {
    std::vector<JobPart> parts;  // Their curves have the same levels.
    double interval_seconds = 60;
    double noise = 0.03;  // Of the units of each interval.
    double power_noise = 0;
    double work_between_marks = 0;  // With 0, there is a mark at the start and at the end of each interval.
    bool marks_in_bursts = false;   // Then 100 marks within 0.1 s stand for each one.
};

struct JobOutcome {
    double work = 0;
    double seconds = 0;
    double joules = 0;
    double full_speed_joules = 0;
    double worst_slowdown = 0;  // If the job had ended at the worst moment.
    std::vector<std::size_t> levels;
    TunedEstimate estimate;
    std::optional<double> best_level;

    [[nodiscard]] double slowdown() const { return seconds / work - 1; }
    [[nodiscard]] double saved() const { return 1 - joules / full_speed_joules; }
    // Of the intervals from `first` on.
    [[nodiscard]] double lowered_share(std::ptrdiff_t first = 0) const {
        return 1 - static_cast<double>(std::count(levels.begin() + first, levels.end(), 0U)) /
                       static_cast<double>(std::ssize(levels) - first);
    }
};

// The standard library's distributions differ between its releases, and published figures must not.
class SeededNoise {
public:
    explicit SeededNoise(std::uint64_t seed) : random_{seed} {}

    double uniform() { return (static_cast<double>(random_() >> 11) + 0.5) * 0x1p-53; }
    double normal() {
        const double radius = std::sqrt(-2 * std::log(uniform()));
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }

private:
    std::mt19937_64 random_;
};

inline std::vector<double> levels_of(const Curve& curve) {
    std::vector<double> levels;
    levels.reserve(curve.size());
    for (const Setting& setting : curve) levels.push_back(setting.level);
    return levels;
}

class JobReplay {
public:
    JobReplay(const SlowedJob& job, std::uint64_t seed) : job_{job}, noise_{seed} {}

    JobOutcome run(TunerSetup setup) && {
        Tuner tuner{std::move(setup)};
        for (std::size_t level = 0; part_ < job_.parts.size();) {
            outcome_.levels.push_back(level);
            run_interval(level);
            level = tuner.step(reading_);
        }
        outcome_.estimate = tuner.estimate();
        outcome_.best_level = tuner.best_level();
        return std::move(outcome_);
    }

private:
    static Duration duration_of(double seconds) { return Duration{std::llround(seconds * 1e6)}; }

    void mark(double seconds_ago = 0, double units_ago = 0) {
        reading_.last_mark = {duration_of(outcome_.seconds - seconds_ago), units_ - units_ago};
        if (!reading_.first_mark) reading_.first_mark = reading_.last_mark;
        ++reading_.marks;
    }

    void mark_by_work() {
        if (job_.marks_in_bursts) {
            mark(0.1, (units_ - marked_units_) * 0.99);
            reading_.marks += 98;
        }
        mark();
        marked_units_ = units_;
        unmarked_work_ = 0;
    }

    void run_interval(std::size_t level) {
        reading_ = {.joules = reading_.joules, .level = level, .first_mark = {}, .last_mark = {}};
        const double speed_error = std::max(0.05, 1 + job_.noise * noise_.normal());
        const double power_error = 1 + job_.power_noise * noise_.normal();
        const bool marks_by_time = job_.work_between_marks == 0;
        for (double left = job_.interval_seconds; left > 1e-7 && part_ < job_.parts.size();) {
            const JobPart& part = job_.parts[part_];
            const Setting& setting = part.curve[level];
            const bool moves = part.units_per_work > 0;
            if (marks_by_time && moves && reading_.marks == 0) mark();
            double work = std::min(left / setting.relative_time, part.work - part_work_);
            if (!marks_by_time && moves) work = std::min(work, job_.work_between_marks - unmarked_work_);
            const double seconds = work * setting.relative_time;
            left -= seconds;
            outcome_.work += work;
            outcome_.seconds += seconds;
            outcome_.joules += seconds * setting.watts;
            outcome_.full_speed_joules += work * part.curve[0].watts;
            outcome_.worst_slowdown = std::max(outcome_.worst_slowdown, outcome_.slowdown());
            reading_.joules += seconds * setting.watts * power_error;
            reading_.phase = part.phase;
            units_ += work * part.units_per_work * speed_error;
            if (moves) unmarked_work_ += work;
            if (moves && marks_by_time) mark();
            if (!marks_by_time && unmarked_work_ >= job_.work_between_marks - 1e-9) mark_by_work();
            part_work_ += work;
            if (part_work_ < part.work - 1e-9) continue;
            part_work_ = 0;
            ++part_;
        }
        reading_.at = duration_of(outcome_.seconds);
    }

    const SlowedJob& job_;
    SeededNoise noise_;
    std::size_t part_ = 0;
    double part_work_ = 0;
    double unmarked_work_ = 0;
    double units_ = 0;
    double marked_units_ = 0;
    TunerReading reading_;
    JobOutcome outcome_;
};

// A device with the textbook's physics: a share of the work waits for the clock, and the dynamic power falls with
// a power of the clock. Under a power limit, it runs at the highest clock that fits.
struct ModelDevice {
    double clock_bound_share = 0.5;
    double demand = 1;  // Its power at full speed, as a share of the highest limit.
    double static_share = 0.25;
    double exponent = 3;
    double limit_watts = 300;
    double rest_watts = 150;

    [[nodiscard]] Curve curve(bool is_clock, std::size_t count, double lowest) const {
        Curve result;
        result.reserve(count);
        for (std::size_t i = 0; i < count; ++i) {
            const double level = std::lerp(1.0, lowest, static_cast<double>(i) / static_cast<double>(count - 1));
            const double dynamic = std::clamp((level / demand - static_share) / (1 - static_share), 0.001, 1.0);
            const double clock = is_clock ? level : std::pow(dynamic, 1 / exponent);
            const double share = static_share + (1 - static_share) * std::pow(clock, exponent);
            result.push_back(
                {level, 1 + clock_bound_share * (1 / clock - 1), rest_watts + limit_watts * demand * share});
        }
        return result;
    }

    static ModelDevice drawn(SeededNoise& noise) {
        return {.clock_bound_share = noise.uniform(),
                .demand = std::min(1.0, 0.4 + 0.8 * noise.uniform()),
                .static_share = 0.15 + 0.2 * noise.uniform(),
                .exponent = 1.5 + 2.5 * noise.uniform()};
    }
};

}  // namespace sjoule
