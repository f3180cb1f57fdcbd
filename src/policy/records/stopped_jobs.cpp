#include "policy/records/stopped_jobs.hpp"

#include <algorithm>

#include "policy/decision/wording.hpp"
#include "policy/records/judged_attempt.hpp"

namespace sjoule {
namespace {

// From the nodes' last answer to the end that Slurm records, with room for a slow scancel and for clocks that differ.
constexpr Duration longest_stopping = 2min;
// An address that fails for so long is gone. The longest mail.digest_interval is half of it.
constexpr Duration longest_owed = 14 * 24h;

bool was_ended_by_policy(const SlurmJob& job, const AlertState& state, const Policy& policy) {
    const Duration wait = state.phase == Phase::signalled ? policy.signal_wait : 0s;
    if (!job.end || *job.end > state.counted_from + wait + longest_stopping) return false;
    // A job that catches its signal may exit in any way.
    if (state.phase == Phase::signalled) return true;
    return job.state == JobState::cancelled || (state.phase == Phase::signalling && job.state == JobState::failed);
}

std::optional<Cancellation> cancellation_of(const StoreReader& store, const SlurmJob& job, const AlertState& state,
                                            const Policy& policy) {
    const PolicyAction action = state.phase == Phase::cancelled ? PolicyAction::cancel : PolicyAction::signal;
    const auto records = store.policy_records({job.identity.raw_id, job.submit});
    const auto record = std::find_if(records.rbegin(), records.rend(), [&](const PolicyRecord& each) {
        return each.action == action && each.rule == state.rule;
    });
    if (record == records.rend() || !record->uid || !record->user) return std::nullopt;
    const auto rule = std::ranges::find(policy.rules, state.rule, &PolicyRule::name);
    return Cancellation{{*record, job.identity.name, rule != policy.rules.end() ? remedy_of(*rule, true) : ""},
                        text_of(job.state).value_or("")};
}

}  // namespace

std::vector<StoppedJob> stopped_jobs(const StoreReader& store, const Policy& policy, WallTime now) {
    std::vector<StoppedJob> all;
    std::optional<std::set<RawJobId>> unended;
    for (const auto& [key, state] : store.policy_cases()) {
        if (!is_stopped(state.phase)) continue;
        std::optional<SlurmJob> ended;
        for (const Attempt& attempt : started_attempts(store, key.first)) {
            if (attempt.slurm->submit == key.second && is_final(attempt.slurm->state)) ended = attempt.slurm;
        }
        if (!ended && !unended) unended = store.unended_jobs();
        if (!ended && unended->contains(key.first)) continue;
        StoppedJob& job = all.emplace_back(StoppedJob{key, state, {}});
        if (ended && was_ended_by_policy(*ended, state, policy) && now - *ended->end < longest_owed)
            job.cancellation = cancellation_of(store, *ended, state, policy);
    }
    return all;
}

}  // namespace sjoule
