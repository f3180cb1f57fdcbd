#include <algorithm>
#include <tuple>

#include "policy/decision/wording.hpp"
#include "policy/worker/policy_keeper.hpp"

// The part of PolicyKeeper that signals and cancels jobs.
namespace sjoule {
namespace {

// What Slurm and the nodes have said is acted on only while it is this fresh. The rest waits for the next round.
constexpr Duration longest_harming = 10s;
constexpr std::size_t most_jobs_in_a_call = 500;

// An id comes round again, a requeue keeps it, and an admin may just have moved the job to where it is exempt.
bool is_same_run(const SlurmJob& judged, const SlurmJob* now) {
    const auto facts = [](const SlurmJob& job) {
        const JobIdentity& who = job.identity;
        return std::tie(job.submit, job.start, who.restart_count, who.alias, who.uid, who.account, who.partition,
                        job.qos, job.reservation);
    };
    return now != nullptr && facts(judged) == facts(*now);
}

std::map<RawJobId, const SlurmJob*> by_raw_id(const std::vector<SlurmJob>& queue) {
    std::map<RawJobId, const SlurmJob*> by_id;
    for (const SlurmJob& job : queue) by_id[job.identity.raw_id] = &job;
    return by_id;
}

}  // namespace

// One call for each user, since scancel fetches the whole queue each time.
Result<> PolicyKeeper::harm(const std::vector<Decision>& decisions, const std::vector<SlurmJob>& queue,
                            MonoTime queue_time) {
    std::map<RawJobId, const SlurmJob*> by_id = by_raw_id(queue);
    std::map<std::pair<std::uint32_t, PolicyAction>, std::vector<Target>> calls;
    for (const Decision& decision : decisions) {
        const SlurmJob& judged = decision.job->job.slurm;
        const SlurmJob* in_queue = by_id[judged.identity.raw_id];
        if (!decision.harms() || !is_same_run(judged, in_queue) || in_queue->state != "RUNNING") continue;
        std::vector<Target>& targets = calls[{decision.job->uid(), decision.action}];
        if (targets.size() < most_jobs_in_a_call) targets.push_back({decision, in_queue});
    }
    std::vector<Target> all;
    Result<> recorded;
    for (auto& [kind, targets] : calls) {
        if (policy_.admin_comment) add_comments(targets, queue_time + longest_harming / 2);
        if (clock_.mono() > queue_time + longest_harming || slurm_.abandoned()) {
            faults_.emplace_back("Slurm answers slowly, so some jobs that are due wait for the next round");
            break;
        }
        if (recorded = record_harm(targets); !recorded) break;
        if (targets.empty()) continue;
        std::vector<JobId> ids;
        ids.reserve(targets.size());
        for (const Target& target : targets) ids.push_back(id_of(*target.in_queue));
        const auto refusals = slurm_.signal(kind.first, ids, kind.second == PolicyAction::signal ? policy_.signal : "");
        for (std::size_t i = 0; i < targets.size(); ++i) all.emplace_back(std::move(targets[i])).refusal = refusals[i];
    }
    return check_harm(all, queue_time).and_then([&] { return recorded; });
}

// Accounting takes the comment as the job ends. Jobs for which there is no time are left for the next round.
void PolicyKeeper::add_comments(std::vector<Target>& targets, MonoTime deadline) {
    for (auto target = targets.begin(); target != targets.end(); ++target) {
        const PolicyRecord record = record_of(target->decision, policy_, clock_.wall(), zone_);
        const std::string lead = "sjoule policy " + *record.rule + ": ";
        if (target->in_queue->admin_comment.find(lead) != std::string::npos) continue;
        if (clock_.mono() > deadline && target != targets.begin()) {
            targets.erase(target, targets.end());
            return;
        }
        const auto added = slurm_.add_admin_comment(*target->in_queue, lead + record.evidence.value_or(""));
        if (added) continue;
        log_line(added.error().message + ". policy.admin_comment needs hub.user to be a Slurm administrator.");
        return;
    }
}

// The record comes first, since the report at the job's end must find it.
Result<> PolicyKeeper::record_harm(std::vector<Target>& targets) {
    // An admin may have stepped in during this round.
    auto written = services_.read_store([&](const StoreReader& store) {
        const auto exemptions = exemptions_in(store.policy_records(PolicyAction::exempt));
        if (store.policy_pause()) targets.clear();
        std::erase_if(targets, [&](const Target& target) {
            const auto own = policy_job(*target.in_queue, policy_.exempt, exemptions).exemptions;
            return std::any_of(own.begin(), own.end(),
                               [&](auto& each) { return each.until > *target.decision.job->clock; });
        });
    });
    if (!written) return written;
    std::vector<Case> before;
    for (Target& target : targets) {
        before.push_back(target.decision.its_case().kept);
        note(target.decision, target.record = record_of(target.decision, policy_, clock_.wall(), zone_));
    }
    if (written = commit(); !written) {
        for (std::size_t i = 0; i < targets.size(); ++i) targets[i].decision.its_case().kept = before[i];
        unsaved_ = {};
        for_webhook_.resize(for_webhook_.size() - targets.size());
    }
    return written;
}

// scancel says nothing of a job that was just suspended, and its refusal of one that has ended is no failure.
Result<> PolicyKeeper::check_harm(const std::vector<Target>& targets, MonoTime queue_time) {
    if (targets.empty()) return {};
    const auto took = std::chrono::ceil<std::chrono::milliseconds>(clock_.mono() - queue_time);
    const auto queue = slurm_.queue(squeue_timeout);
    std::map<RawJobId, const SlurmJob*> by_id = queue ? by_raw_id(*queue) : std::map<RawJobId, const SlurmJob*>{};
    for (const Target& target : targets) {
        const SlurmJob* now = by_id[target.in_queue->identity.raw_id];
        const bool is_signal = target.decision.action == PolicyAction::signal;
        const bool goes_on =
            is_same_run(*target.in_queue, now) && (now->state == "RUNNING" || now->state == "SUSPENDED");
        const bool was_missed = goes_on && (now->state == "SUSPENDED" || !is_signal);
        const bool was_refused = target.refusal && (goes_on || !queue);
        Case& kept = target.decision.its_case().kept;
        if (is_signal && queue && !was_missed && !target.refusal) {
            kept.phase = Phase::signalled;
            // The job is owed its whole wait, however slow scancel was.
            kept.counted_from += took;
            unsaved_.cases.emplace_back(Docket::key_of(*target.in_queue), kept);
        }
        if (!was_missed && !was_refused) continue;
        PolicyRecord record = target.record;
        record.action = PolicyAction::failed;
        record.outcome = "The site's policy could not cancel it, and will try again: " +
                         target.refusal.value_or("Slurm left it as it was");
        if (target.refusal)
            faults_.push_back(*target.refusal + ". hub.user must be a Slurm operator, and slurmdbd must answer");
        for_webhook_.push_back(unsaved_.records.emplace_back(record));
        // An scancel that timed out may have worked, and the job's owner is then owed a letter.
        if (!queue) continue;
        // Back to where it stood, so that it is owed what it missed, and Slurm is left alone for another wait.
        kept.phase = is_signal || policy_.signal.empty() ? Phase::warned : Phase::signalled;
        unsaved_.cases.emplace_back(Docket::key_of(*target.in_queue), kept);
    }
    return commit();
}

}  // namespace sjoule
