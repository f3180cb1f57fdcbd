#pragma once

#include <algorithm>

#include "core/model/job_id.hpp"
#include "health/node_finding.hpp"

// What an agent and the hub tell each other of the node's health. None of it is spooled or stored.
namespace sjoule {

struct HealthTiming {
    Duration window = 30min;  // How long a fault must last.
    // Peers are compared over periods of this length, which begin at its multiples in Unix time.
    Duration period = 5min;
    Duration delivery = 73s;  // The longest that a healthy agent takes to send what it has measured.

    static HealthTiming of(Duration window, Duration interval, Duration batch) {
        // However coarse the series, an agent takes a reading every 10 s.
        const Duration tick = std::min<Duration>(interval, 10s);
        return {window, std::max<Duration>(window / 6 / tick * tick, tick), batch + tick + 3s};
    }
    [[nodiscard]] WallTime period_of(WallTime time) const {
        return time - std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch() % period);
    }
    bool operator==(const HealthTiming&) const = default;
};

// What a meter has lately read while no job held its hardware and nothing ran there.
struct IdleReading {
    std::string kind;
    std::optional<double> watts;

    bool operator==(const IdleReading&) const = default;
};

// The means of one GPU, or of a node's CPUs, over one period of a job.
struct PeerSample {
    RawJobId job = 0;
    WallTime period;
    std::string gpu;  // Its UUID. It is empty for the CPUs.
    std::string kind;
    double busy = 0;
    double watts = 0;
    std::optional<double> celsius;
    std::optional<double> megahertz;

    bool operator==(const PeerSample&) const = default;
};

struct HealthReport {
    NodeFindings findings;  // Those that the node can find alone.
    std::vector<IdleReading> idle;
    std::vector<PeerSample> samples;

    bool operator==(const HealthReport&) const = default;
};

// The idle power of one kind of meter, over all the nodes that have it.
struct LikeIdle {
    std::string kind;
    std::optional<double> watts;  // Empty if there is nothing to compare with.
    // Enough nodes agree on it to outvote a node's own baseline. Otherwise it only shows what is too high.
    bool is_agreed = false;

    bool operator==(const LikeIdle&) const = default;
};

struct HealthVerdict {
    HealthTiming timing;
    std::vector<LikeIdle> like;  // For a kind that is left out, the node keeps what it was told before.
    NodeFindings findings;       // Those that come from comparing it with its peers.

    bool operator==(const HealthVerdict&) const = default;
};

}  // namespace sjoule
