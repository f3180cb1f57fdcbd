#pragma once

#include <map>
#include <vector>

#include "core/model/job_id.hpp"
#include "core/model/saving.hpp"

// How agents and the hub agree to slow a job. None of this is stored. Permits and orders lapse unless they are renewed,
// so any silence ends at full speed.
namespace sjoule {

// What a node could do to a running job.
struct SlowingOffer {
    RawJobId raw_id = 0;
    WallTime first_seen;
    std::optional<double> asked_slowdown;  // Empty leaves it to the site's default.
    std::optional<Note> obstacle;
    ControlKind control = ControlKind::gpu_clock;
    double lowest_level = 1;
    bool ceiling_saves = false;
    bool has_progress = false;

    bool operator==(const SlowingOffer&) const = default;
};

// All that a node has. They replace its earlier ones.
struct SlowingOffers {
    std::vector<SlowingOffer> jobs;
};

enum class SlowingRole : std::uint8_t {
    none = 0,
    ceiling = 1,   // It holds the clock ceiling.
    tuner = 2,     // It chooses the level for all of the job's nodes.
    follower = 3,  // It sets what the tuner's node orders.
};

struct SlowingPermit {
    RawJobId raw_id = 0;
    WallTime first_seen;
    double allowed_slowdown = 0;
    std::optional<Note> obstacle;  // Why the role is none.
    SlowingRole role = SlowingRole::none;
    double lowest_level = 1;  // That all of the job's nodes can set.
    std::optional<double> learned_level;
    TrialArm trial = TrialArm::none;
    Duration limit_extension{};
    Duration valid_for{};
    bool is_dry_run = false;
    bool has_followers = false;

    bool operator==(const SlowingPermit&) const = default;
};

struct SlowingPermits {
    std::vector<SlowingPermit> jobs;
};

using OffersByNode = std::map<std::string, SlowingOffer>;
using OffersByJob = std::map<RawJobId, OffersByNode>;
using PermitsByNode = std::map<std::string, SlowingPermits>;

// From the tuner's node, through the hub, to the job's other nodes.
struct LevelOrder {
    RawJobId raw_id = 0;
    double level = 1;
    Duration valid_for{};

    bool operator==(const LevelOrder&) const = default;
};

}  // namespace sjoule
