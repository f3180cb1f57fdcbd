#pragma once

#include <optional>

#include "core/model/job_id.hpp"
#include "core/model/units.hpp"

namespace sjoule {

// How far the hub has come with writing one attempt's energy into Slurm's accounting.
struct EnergyWrite {
    // The numbers are stored.
    enum class State : std::uint8_t {
        waiting = 0,
        sent = 1,  // And not yet seen there.
        written = 2,
        incomplete = 3,    // Our figure is an estimate or a lower bound.
        unselectable = 4,  // sacctmgr cannot select just this attempt.
        had_figure = 5,
        failed = 6
    };

    RawJobId raw_id = 0;
    WallTime submit;
    WallTime end;
    State state = State::waiting;
    int tries = 0;
    std::optional<std::int64_t> joules{};  // What was sent.
};

// A job that could not be written for this long after its end is forgotten.
constexpr std::chrono::days energy_is_written_within{7};

}  // namespace sjoule
