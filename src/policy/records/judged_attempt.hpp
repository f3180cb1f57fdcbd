#pragma once

#include "jobs/merge/attempts.hpp"
#include "policy/decision/watch.hpp"
#include "store/database/store.hpp"

// How the live policy and its replay read a job from the store.
namespace sjoule {

// Slurm's record, with its owner's login even where squeue left that out.
SlurmJob with_login(SlurmJob job);

// Those of that raw id that Slurm has said have started, without their steps. One with a damaged record has no
// parts, so that nothing is judged from it.
std::vector<Attempt> started_attempts(const StoreReader& store, RawJobId raw_id);
// The same for many jobs, whose owners are then each looked up once. A lookup may have to ask a directory server.
using Logins = std::map<std::uint32_t, std::string>;
std::vector<Attempt> started_attempts(const StoreReader& store, RawJobId raw_id, Logins& logins);

// Those that the id names and that lack Slurm's verdict, without their steps.
std::vector<Attempt> unended_attempts(const StoreReader& store, const JobId& id, bool must_run);

// An attempt's nodes and their series. It must not outlive the store's transaction or the attempt.
class AttemptSeries {
public:
    AttemptSeries(const StoreReader& store, const Attempt& attempt);

    [[nodiscard]] const std::vector<HeldNode>& nodes() const { return nodes_; }
    // Adds what the nodes have yet to send, and gives their clock: that of the one that is furthest behind. It gives
    // none, and adds nothing, unless each has answered, still has the job, and has nothing else waiting in its spool.
    std::optional<WallTime> add_live(const std::multimap<RawJobId, const UsageUpdate*>& answers);
    // How far every node's series reach.
    [[nodiscard]] WallTime read_until() const;
    [[nodiscard]] ReadSeries reader(std::optional<WallTime> since) const;

private:
    [[nodiscard]] WallTime stored_until(const HeldNode& node) const;
    [[nodiscard]] std::vector<Series> series_of(const HeldNode& node, WallTime since) const;

    const StoreReader& store_;
    std::vector<HeldNode> nodes_;
    std::map<std::string, const UsageUpdate*> live_;
};

// What the owner is to be shown of the policy's dealings with these attempts.
std::vector<PolicyNotice> policy_notices(const StoreReader& store, const std::vector<Attempt>& attempts,
                                         bool has_ended);

}  // namespace sjoule
