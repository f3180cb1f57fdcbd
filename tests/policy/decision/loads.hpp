#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "policy/decision/rules.hpp"

// Jobs that idle through their warning and then do something, as continuous loads. The truth about a load is worked out
// here, with none of the policy's code.
//
// A load is in watts, and stands for the other measures too: 50 W is 0%, and the threshold of 100 W is 10%. The tests
// assume that a node reports the exact mean of each 10 s, rounded to a whole joule, percent or millisecond.
namespace sjoule::test {

class Load {
public:
    static constexpr double threshold = 100;
    static constexpr double seconds = 4 * 3600;

    enum class Kind : std::uint8_t { idle, blips, periodic, bursty };

    // The default rule warns an idle job after 3600 s, and its grace ends at about 5400 s.
    explicit Load(unsigned seed) : kind{static_cast<Kind>(seed % 4)}, random_{seed} {
        const double idle = between(50, 60);
        // Half begin in the last moments of the grace, where one reading decides.
        began = seed / 4 % 2 == 0 ? between(3700, 5500) : between(5380, 5460);
        while (until_.back() < began) add(std::min(between(1, 20), began - until_.back()), idle + between(0, 2));
        // Some periods are in step with the readings, the rounds or the batches.
        constexpr std::array<double, 6> in_step{10, 20, 30, 60, 90, 120};
        const double period = random_() % 2 == 0 ? in_step.at(random_() % in_step.size()) : between(3, 300);
        const double mean = kind == Kind::blips ? between(65, 96) : between(100.5, 125);
        const double high = between(140, 400);
        const double duty = (mean - idle) / (high - idle);
        while (until_.back() < seconds) {
            if (kind != Kind::idle) add(period * duty * (kind == Kind::bursty ? between(0.1, 1.9) : 1), high);
            add(period * (1 - duty) * (kind == Kind::bursty ? between(0.1, 1.9) : 1), idle + between(0, 2));
        }
    }

    // Idle at 50 W until `start`, and then at `high` for the first `work` seconds of each period.
    Load(double start, double high, double work, double period) : kind{Kind::periodic}, began{start} {
        add(start, 50);
        while (until_.back() < seconds) {
            add(work, high);
            add(period - work, 50);
        }
    }

    [[nodiscard]] double joules_until(double time) const {
        const auto piece =
            static_cast<std::size_t>(std::upper_bound(until_.begin(), until_.end() - 1, time) - until_.begin());
        return joules_.at(piece) - watts_.at(piece) * (until_.at(piece) - time);
    }

    [[nodiscard]] double mean(double from, double to) const {
        return (joules_until(to) - joules_until(from)) / (to - from);
    }

    [[nodiscard]] std::int64_t joules_read(double from, double to) const {
        return std::llround(joules_until(to)) - std::llround(joules_until(from));
    }

    [[nodiscard]] double percent(double from, double to) const { return (mean(from, to) - 50) / 5; }

    // Checks a job that was warned and then harmed, on readings that reached to `read_until`.
    void verify_stops(const PolicyRule& rule, double warned, double read_until) const {
        // Utilisation comes in whole percent, and half of one is 2.5 W here.
        const double most = threshold + (rule.criterion == Criterion::gpu_utilization ? 2.5 : 0.1);
        // Work in the last second of the last reading is lost in the idle GPU's noise.
        if (warned < began && began < read_until - 1) {
            EXPECT_LT(mean(began, read_until), most) << "it resumed at " << began << ", and was read to " << read_until;
        }
        for (int back = 10; read_until - back >= warned; back += 10)
            ASSERT_LT(mean(read_until - back, read_until), most) << "in the " << back << " s before " << read_until;
    }

    [[nodiscard]] bool must_be_cancelled() const { return kind == Kind::idle || kind == Kind::blips; }

    Kind kind;
    double began = 0;

private:
    double between(double low, double high) { return low + (high - low) * static_cast<double>(random_()) / 0x1p32; }

    void add(double length, double watts) {
        until_.push_back(until_.back() + length);
        watts_.push_back(watts);
        joules_.push_back(joules_.back() + length * watts);
    }

    std::mt19937 random_;
    std::vector<double> until_{0};
    std::vector<double> watts_{0};
    std::vector<double> joules_{0};
};

// One of each kind that has a threshold, with the default window, warm-up and grace.
inline std::vector<PolicyRule> default_rules() {
    std::vector<PolicyRule> rules;
    const auto add = [&](const char* name, Criterion criterion, double threshold) {
        PolicyRule& rule = rules.emplace_back();
        rule.name = name;
        rule.mode = PolicyMode::enforce;
        rule.criterion = criterion;
        rule.threshold = threshold;
    };
    add("watts", Criterion::gpu_watts, 100);
    add("range", Criterion::gpu_range, 50.0 / 350);
    add("utilisation", Criterion::gpu_utilization, 0.1);
    add("cpu", Criterion::cpu_use, 0.1);
    add("any_gpu", Criterion::gpu_watts, 100);
    rules.back().any_gpu = true;
    return rules;
}

// What a node with one GPU and four CPUs reads in one interval.
struct LoadRow {
    std::int64_t gpu_joules = 0;
    Count busy_percent{};
    std::int64_t cpu_milliseconds = 0;
};

inline LoadRow row_of(const Load& load, const PolicyRule& rule, double from, double to) {
    if (rule.criterion == Criterion::cpu_use)
        return {std::llround(50 * (to - from)), 0, std::llround(load.percent(from, to) * 40 * (to - from))};
    return {load.joules_read(from, to), std::llround(load.percent(from, to))};
}

}  // namespace sjoule::test
