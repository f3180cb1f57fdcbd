#pragma once

#include <algorithm>

#include "core/model/units.hpp"

namespace sjoule {

// A fault that has been out of sight for this many windows is forgotten. That is a day by default.
constexpr int windows_out_of_sight = 48;

// Tells a fault that lasts from one that comes and goes. Time with the fault adds to the evidence, and time without it
// takes four times as much away. So a fault must be there for over 80% of the time, and it ends in a quarter window.
class Persistence {
public:
    void note(bool is_wrong, Duration length, Duration window, std::optional<double> excess_watts = {}) {
        evidence_ = std::clamp(evidence_ + (is_wrong ? length : -4 * length), Duration{}, window);
        if (evidence_ == Duration{}) {
            clear();
            return;
        }
        is_present_ = is_present_ || evidence_ == window;
        lasted_ += length;
        unseen_ = {};
        if (!is_wrong) return;
        watts_ = excess_watts;
        if (excess_watts) add_known(joules_, std::optional{*excess_watts * to_seconds(length)});
    }

    // For a time in which the fault could not have been seen.
    void pass(Duration length, Duration window) {
        if (!is_suspected()) return;
        lasted_ += length;
        unseen_ += length;
        if (unseen_ >= windows_out_of_sight * window) clear();
    }

    void clear() { *this = {}; }

    [[nodiscard]] bool is_suspected() const { return evidence_ > Duration{}; }
    [[nodiscard]] bool is_present() const { return is_present_; }
    [[nodiscard]] Duration lasted() const { return lasted_; }
    [[nodiscard]] std::optional<double> watts() const { return watts_; }
    [[nodiscard]] std::optional<double> joules() const { return joules_; }
    [[nodiscard]] WallTime since(WallTime now) const { return std::chrono::floor<std::chrono::seconds>(now - lasted_); }

private:
    Duration evidence_{};
    Duration lasted_{};
    Duration unseen_{};
    bool is_present_ = false;
    std::optional<double> watts_;
    std::optional<double> joules_;
};

}  // namespace sjoule
