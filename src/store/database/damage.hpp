#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>

#include "core/model/units.hpp"

namespace sjoule {

// What all of a job's attempts are kept under: its raw id, or a number below 0 if that is not known.
using JobKey = std::int64_t;

// The numbers are stored.
enum class RecordKind : std::uint8_t {
    usage = 0,
    step = 1,
    series = 2,
    journal = 3,
    accounted = 4,
    summary = 5,
    policy_log = 6,
    ledger = 7,
};

constexpr std::array<RecordKind, 8> record_kinds{RecordKind::usage,      RecordKind::step,      RecordKind::series,
                                                 RecordKind::journal,    RecordKind::accounted, RecordKind::summary,
                                                 RecordKind::policy_log, RecordKind::ledger};

// A stored record that fails its checksum, cannot be decoded, or contradicts itself or its row. Readers leave it out.
struct Damage {
    JobKey job = 0;  // 0 if it is no job's.
    RecordKind kind = RecordKind::usage;
    std::int64_t row = 0;
    std::string item{};  // A step's id, an accounted job's id, or the number of a summary's attempt.
    std::string node{};
    std::optional<WallTime> time{};       // When the node first saw the job, or when an accounted job was submitted.
    std::optional<WallTime> set_aside{};  // Empty until the writer has done that.
    bool is_replaced = false;             // A whole record has taken its place since.

    auto operator<=>(const Damage&) const = default;
};

using Damages = std::set<Damage>;

// "job 7 (its totals from n1), job 9 (its summary)". A long list is cut short.
std::string list_damage(const Damages& all);

}  // namespace sjoule
