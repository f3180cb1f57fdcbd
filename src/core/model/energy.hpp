#pragma once

#include <array>
#include <string_view>

#include "core/model/units.hpp"

namespace sjoule {

// The numbers of both are stored. Qualities run from the strongest to the weakest.
enum class Part : std::uint8_t { cpu = 0, dram = 1, gpu = 2, rest = 3 };
enum class Quality : std::uint8_t { measured = 0, apportioned = 1, accounting = 2, estimated = 3 };

constexpr std::array<std::string_view, 4> quality_names{"measured", "apportioned", "accounting", "estimated"};

template <class Enum>
constexpr std::size_t index_of(Enum value) {
    return static_cast<std::size_t>(value);
}

// An enumeration that users see has a names_of(), from which JSON, CSV and text all take its names.
constexpr const auto& names_of(Quality) { return quality_names; }

template <class Enum>
constexpr std::string_view name_of(Enum value)
    requires requires { names_of(value); }
{
    return names_of(value).at(index_of(value));
}

// What the ledger has charged to a job or step. An empty entry was never read.
struct EnergyShare {
    std::array<std::optional<Microjoules>, 4> by_part;
    std::array<std::optional<Microjoules>, 4> by_quality;
    Microjoules held;                  // The baseline's part of the total.
    std::optional<Microjoules> meter;  // All that the node's real meters read meanwhile.
    Duration covered{};                // The time for which every part had readings.
    Duration covered_whole{};          // Of that, the time with a node meter.

    void charge(Part part, Quality quality, Microjoules baseline, Microjoules above_baseline);
    EnergyShare& operator+=(const EnergyShare& other);
    [[nodiscard]] std::optional<Microjoules> total() const;
    bool operator==(const EnergyShare&) const = default;
};

// What a job has been charged from one meter.
struct MeterAccount {
    Microjoules energy;
    Duration involved{};
    Duration known{};
    Duration replaced{};  // Known, but from a stand-in.
    Duration absorbed{};  // Unknown, but within a meter that was read.
    // Jobs under MPS each seem to hold all of a GPU. This is the others' part of it, summed over time.
    Duration lost_to_others{};
};

// One node's energy balance for a period: meter = jobs + idle + system.
struct NodeBalance {
    Microjoules meter;
    Microjoules jobs;
    Microjoules idle;
    Microjoules system;
    Microjoules estimated;  // How much of `meter` a model supplied.
    Duration covered{};
    Microjoules held;                                   // The baselines' part of `jobs`.
    std::array<std::optional<Microjoules>, 4> by_part;  // Of `meter`.
    Duration covered_whole{};                           // Of `covered`, the time with a node meter.

    // Estimated if a model supplied any of it.
    [[nodiscard]] Quality quality() const { return estimated > Microjoules{} ? Quality::estimated : Quality::measured; }
    NodeBalance& operator+=(const NodeBalance& other);
    bool operator==(const NodeBalance&) const = default;
};

struct LedgerSpan {
    WallTime from;
    WallTime to;
    NodeBalance balance;

    // What falls in a period, in proportion to time. It closes, and portions that adjoin add up to the whole.
    [[nodiscard]] NodeBalance portion(WallTime since, WallTime until) const;
    bool operator==(const LedgerSpan&) const = default;
};

constexpr std::chrono::minutes quarter_hour{15};

constexpr WallTime quarter_of(WallTime time) { return time - time.time_since_epoch() % quarter_hour; }

// Rounds terms to whole joules so that they still add up to their rounded sum.
class JouleRounder {
public:
    std::int64_t operator()(Microjoules term) {
        const std::int64_t before = whole_joules(sum_);
        sum_ += term;
        return whole_joules(sum_) - before;
    }

private:
    Microjoules sum_;
};

}  // namespace sjoule
