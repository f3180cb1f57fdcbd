#pragma once

#include <optional>
#include <random>
#include <utility>

#include "core/model/units.hpp"

namespace sjoule {

// The mean of a value that a driver gives only for the present moment, from frequent polls.
class PolledMean {
public:
    // At a fixed pace, a periodic load could be caught in the same phase every time.
    static Duration pause() {
        thread_local std::minstd_rand random{std::random_device{}()};
        return std::chrono::milliseconds{std::uniform_int_distribution{100, 300}(random)};
    }

    void add(MonoTime at, std::optional<double> value) {
        const auto before = std::exchange(polled_at_, at);
        if (!before || !value) return;
        latest_ = value;
        if (at - *before > longest_between_polls) return;
        watched_ += at - *before;
        sum_ += *value * to_seconds(at - *before);
    }

    // The mean from the last call to the last poll. Empty unless the polls covered nine tenths of that time.
    std::optional<double> take() {
        const auto since = std::exchange(taken_at_, polled_at_);
        const Duration watched = std::exchange(watched_, {});
        const double sum = std::exchange(sum_, 0);
        const auto latest = std::exchange(latest_, std::nullopt);
        if (!since || watched * 10 < (*polled_at_ - *since) * 9) return std::nullopt;
        return watched > Duration{} ? sum / to_seconds(watched) : latest;
    }

private:
    static constexpr Duration longest_between_polls = 600ms;

    std::optional<MonoTime> polled_at_;
    std::optional<MonoTime> taken_at_;
    std::optional<double> latest_;
    Duration watched_{};
    double sum_ = 0;
};

}  // namespace sjoule
