#include "policy/worker/policy_worker.hpp"

#include <algorithm>
#include <tuple>

#include "core/model/ranges.hpp"
#include "core/system/local_zone.hpp"
#include "policy/decision/wording.hpp"
#include "policy/records/judged_attempt.hpp"
#include "policy/records/policy_status.hpp"
#include "policy/records/stopped_jobs.hpp"

namespace sjoule {
namespace {

constexpr Duration node_timeout = 1500ms;
constexpr Duration longest_mailing = 20s;
// A round that waits for a reading asks this long after it is due, and one that asks up to `fresh` after it is in time.
constexpr Duration after_a_reading = 1s;
constexpr Duration fresh = 3s;
constexpr const char* told_fact = "policy_pause_told";
// What Slurm and the nodes have said is acted on only while it is this fresh. The rest waits for the next round.
constexpr Duration longest_stop_delay = 10s;
constexpr std::size_t most_jobs_in_a_call = 500;
// Each node that is asked gets the whole list of ids, and the reports at jobs' ends wait behind the answers.
constexpr std::size_t most_jobs_in_a_question = 64;
// Between a look at the queue and what is done on it.
constexpr Duration longest_second_asking = 3s;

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

// A sendmail that had to be killed may have sent its email all the same, and that must not become a flood.
MonoTime next_try_after(MonoTime start, MonoTime end, const MailSettings& mail) {
    return end - start > longest_mailing ? start + mail.digest_interval : start;
}

}  // namespace

PolicyWorker::PolicyWorker(const Settings& settings, ActivePolicy& rules, WriteQueue& writer, Slurm& slurm,
                           const Clock& clock, PolicyServices services)
    : settings_{settings},
      rules_{rules},
      writer_{writer},
      slurm_{slurm},
      clock_{clock},
      services_{std::move(services)},
      zone_{local_time_zone()},
      tracker_{settings.sampling.interval} {}

WallTime PolicyWorker::steady_now() const {
    return WallTime{std::chrono::floor<std::chrono::milliseconds>(clock_.mono().time_since_epoch()) +
                    *steady_less_mono_};
}

Duration PolicyWorker::serve(unsigned round) {
    const MonoTime start = clock_.mono();
    rules_.reload();
    policy_ = rules_.policy();
    if (const auto done = run_round(round); !done && !slurm_.abandoned()) faults_.push_back(done.error().message);
    if (const auto called =
            services_.call_webhook(policy_.mail, settings_.slurm.cluster, std::exchange(for_webhook_, {}));
        !called)
        faults_.push_back(called.error().message);
    std::map<JobTracker::Key, JobPolicyStatus> job_statuses;
    for (const TrackedJob* job : tracker_.jobs())
        job_statuses[JobTracker::key_of(job->job.slurm)] = policy_status_of(*job);
    rules_.publish(std::move(job_statuses), std::exchange(faults_, {}), throttle_.paused, clock_.mono() - start);
    if (!next_reading_in_) return settings_.slurm.refresh;
    Duration pause = start + *next_reading_in_ - clock_.mono();
    while (pause <= Duration{}) pause += settings_.sampling.interval;
    return pause;
}

void PolicyWorker::time_next_round(const TrackedJob& job) {
    const Duration tick = job.watch.tick();
    const Duration age = std::max<Duration>(*job.clock - job.read_until, {}) % tick;
    lower_to(next_reading_in_, std::optional{tick - age + std::min(after_a_reading, tick / 4)});
}

// Work that began after a job's last reading cannot be seen. So a job that is due waits for its next reading.
bool PolicyWorker::readings_are_fresh(const std::vector<Decision>& decisions, bool is_timed) {
    bool are_fresh = true;
    for (const Decision& decision : decisions) {
        if (is_timed || !decision.stops_job() || *decision.job->clock - decision.job->read_until <= fresh) continue;
        time_next_round(*decision.job);
        are_fresh = false;
    }
    return are_fresh;
}

Result<> PolicyWorker::commit() {
    if (unsaved_.empty()) return {};
    return writer_.submit_and_wait([&](StoreWriter& store) { unsaved_.write(store); }).map([&] { unsaved_ = {}; });
}

Result<Decisions> PolicyWorker::query_nodes(const std::vector<Decision>& earlier, MonoTime deadline) {
    std::set<const TrackedJob*> urgent;
    for (const Decision& decision : earlier) {
        if (decision.needs_queue()) urgent.insert(decision.job);
    }
    std::vector<TrackedJob*> wanted = tracker_.jobs();
    std::erase_if(wanted, [&](const TrackedJob* job) { return !needs_clock(*job, throttle_, policy_, steady_now()); });
    // By their nodes, so that a node is not asked again for each of its jobs.
    std::ranges::stable_sort(wanted, {}, [&](const TrackedJob* job) {
        return std::pair{!urgent.contains(job), std::string_view{job->job.slurm.identity.hostlist}};
    });
    tracker_.forget_clocks();
    for (auto next = wanted.begin(); next != wanted.end() && clock_.mono() <= deadline;) {
        std::vector<RawJobId> raw_ids;
        for (; next != wanted.end() && raw_ids.size() < most_jobs_in_a_question; ++next)
            raw_ids.push_back((*next)->job.slurm.identity.raw_id);
        // The nodes before the store: what they have sent meanwhile is then in one or the other.
        const LiveParts live = services_.ask_nodes(raw_ids, node_timeout);
        const auto read =
            read_store([&](const StoreReader& store) { tracker_.update_from_nodes(store, live.updates, unsaved_); });
        if (!read) return fail(read.error());
    }
    return decide(tracker_.jobs(), throttle_, policy_, steady_now());
}

// The hub's end must not wait for a long round.
Result<> PolicyWorker::read_store(const std::function<void(const StoreReader&)>& work) {
    return slurm_.abandoned() ? fail("the hub is stopping") : services_.read_store(work);
}

Result<> PolicyWorker::run_round(unsigned round) {
    const bool is_timed = std::exchange(next_reading_in_, std::nullopt).has_value();
    const Partitions partitions = services_.partitions();
    const auto needs_partitions = [](const PolicyRule& rule) {
        return rule.criterion == Criterion::no_gpu && rule.partitions.empty();
    };
    // Its warnings would be withdrawn, and then given again.
    if (partitions.empty() && std::any_of(policy_.rules.begin(), policy_.rules.end(), needs_partitions))
        return round == 0 ? Result<>{} : fail("the policy waits until sinfo has said which partitions have GPUs");
    // Nothing more is done while what was done is not on record.
    auto read = commit()
                    .and_then([&] {
                        return tracker_.update_from_store(std::bind_front(&PolicyWorker::read_store, this), policy_,
                                                          partitions, clock_.wall(), unsaved_);
                    })
                    .and_then([&] {
                        return read_store([&](const StoreReader& store) { throttle_ = store.policy_throttle(); });
                    });
    if (!read) return read;
    if (!steady_less_mono_) {
        WallTime start = clock_.wall();
        for (const auto& [who, time] : throttle_.latest) start = std::max(start, time);
        steady_less_mono_ =
            start.time_since_epoch() - std::chrono::floor<std::chrono::milliseconds>(clock_.mono().time_since_epoch());
    }
    auto decisions = query_nodes({}, MonoTime::max());
    if (!decisions) return fail(decisions.error());
    for (const TrackedJob* job : tracker_.jobs()) {
        if (job->clock && was_missed(*job, throttle_, policy_, steady_now())) time_next_round(*job);
    }
    Result<std::vector<SlurmJob>> queue;
    MonoTime queue_time;
    // The second asking may reach only some jobs, and then it cannot tell that too many users are due.
    if (decisions->users_over_limit == 0 && std::ranges::any_of(decisions->all, &Decision::needs_queue) &&
        rules_.is_settled() && clock_.mono() >= next_look_ && readings_are_fresh(decisions->all, is_timed)) {
        const MonoTime asked = clock_.mono();
        queue = slurm_.queue(squeue_timeout);
        queue_time = clock_.mono();
        next_look_ = queue_time + pause_after_look({}, queue ? queue->size() : 0, queue_time - asked);
        if (!queue) faults_.push_back(queue.error().message + ". No job is cancelled meanwhile");
        // Slurm may have been slow to answer.
        decisions = query_nodes(decisions->all, queue_time + longest_second_asking);
        if (!decisions) return fail(decisions.error());
    }
    if (decisions->users_over_limit > 0) {
        throttle_.paused = true;
        for_webhook_.push_back(
            unsaved_.records.emplace_back(pause_record(decisions->users_over_limit, policy_, clock_.wall())));
    }
    if (!queue) queue = std::vector<SlurmJob>{};
    record_other_decisions(decisions->all, *queue);
    return commit()
        .and_then([&] { return stop_jobs(decisions->all, *queue, queue_time); })
        .map([&] { notify_admins(); })
        .and_then([&] { return warn(decisions->all); })
        .and_then([&] { return notify_owners(); });
}

void PolicyWorker::record_other_decisions(const std::vector<Decision>& decisions, const std::vector<SlurmJob>& queue) {
    std::set<JobTracker::Key> going_on;
    for (const SlurmJob& job : queue) {
        if (is_running_or_suspended(job.state)) going_on.insert(JobTracker::key_of(job));
    }
    for (const Decision& decision : decisions) {
        if (decision.action != PolicyAction::clear && decision.action != PolicyAction::would_cancel) continue;
        if (!decision.needs_queue() || going_on.contains(JobTracker::key_of(decision.job->job.slurm)))
            note(decision, record_of(decision, policy_, clock_.wall(), zone_));
    }
}

void PolicyWorker::note(const Decision& decision, const PolicyRecord& record) {
    note_done(decision, throttle_, steady_now());
    // The record comes before the signal, and the hub may die between the two.
    if (decision.action == PolicyAction::signal) decision.its_alert().state.phase = Phase::signalling;
    unsaved_.records.push_back(record);
    unsaved_.alerts.emplace_back(JobTracker::key_of(decision.job->job.slurm), decision.its_alert().state);
    for (const Contact kind : {Contact::mailed, Contact::mailed_in_observe, Contact::cancelled}) {
        if (const auto time = throttle_.latest.find({decision.job->uid(), kind});
            time != throttle_.latest.end() && (kind == Contact::cancelled) == decision.stops_job())
            unsaved_.contacts.emplace_back(decision.job->uid(), kind, time->second);
    }
    if (decision.mode != PolicyMode::observe) for_webhook_.push_back(record);
}

// One call for each user, since scancel fetches the whole queue each time.
Result<> PolicyWorker::stop_jobs(const std::vector<Decision>& decisions, const std::vector<SlurmJob>& queue,
                                 MonoTime queue_time) {
    std::map<RawJobId, const SlurmJob*> by_id = by_raw_id(queue);
    std::map<std::pair<std::uint32_t, PolicyAction>, std::vector<Target>> calls;
    for (const Decision& decision : decisions) {
        const SlurmJob& judged = decision.job->job.slurm;
        const SlurmJob* in_queue = by_id[judged.identity.raw_id];
        if (!decision.stops_job() || !is_same_run(judged, in_queue) || in_queue->state != JobState::running) continue;
        std::vector<Target>& targets = calls[{decision.job->uid(), decision.action}];
        if (targets.size() < most_jobs_in_a_call) targets.push_back({decision, in_queue});
    }
    std::vector<Target> all;
    Result<> recorded;
    for (auto& [kind, targets] : calls) {
        if (policy_.admin_comment) add_comments(targets, queue_time + longest_stop_delay / 2);
        if (clock_.mono() > queue_time + longest_stop_delay || slurm_.abandoned()) {
            faults_.emplace_back("Slurm answers slowly, so some jobs that are due wait for the next round");
            break;
        }
        if (recorded = record_stops(targets); !recorded) break;
        if (targets.empty()) continue;
        const auto ids = to_vector(targets, [](const Target& target) { return id_of(*target.in_queue); });
        const auto refusals = slurm_.signal(kind.first, ids, kind.second == PolicyAction::signal ? policy_.signal : "");
        for (std::size_t i = 0; i < targets.size(); ++i) all.emplace_back(std::move(targets[i])).refusal = refusals[i];
    }
    return verify_stops(all, queue_time).and_then([&] { return recorded; });
}

// Accounting takes the comment as the job ends. Jobs for which there is no time are left for the next round.
void PolicyWorker::add_comments(std::vector<Target>& targets, MonoTime deadline) {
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
Result<> PolicyWorker::record_stops(std::vector<Target>& targets) {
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
    std::vector<AlertState> before;
    for (Target& target : targets) {
        before.push_back(target.decision.its_alert().state);
        note(target.decision, target.record = record_of(target.decision, policy_, clock_.wall(), zone_));
    }
    if (written = commit(); !written) {
        for (std::size_t i = 0; i < targets.size(); ++i) targets[i].decision.its_alert().state = before[i];
        unsaved_ = {};
        for_webhook_.resize(for_webhook_.size() - targets.size());
    }
    return written;
}

// scancel says nothing of a job that was just suspended, and its refusal of one that has ended is no failure.
Result<> PolicyWorker::verify_stops(const std::vector<Target>& targets, MonoTime queue_time) {
    if (targets.empty()) return {};
    const auto took = std::chrono::ceil<std::chrono::milliseconds>(clock_.mono() - queue_time);
    const auto queue = slurm_.queue(squeue_timeout);
    std::map<RawJobId, const SlurmJob*> by_id = queue ? by_raw_id(*queue) : std::map<RawJobId, const SlurmJob*>{};
    for (const Target& target : targets) {
        const SlurmJob* now = by_id[target.in_queue->identity.raw_id];
        const bool is_signal = target.decision.action == PolicyAction::signal;
        const bool goes_on = is_same_run(*target.in_queue, now) && is_running_or_suspended(now->state);
        const bool was_missed = goes_on && (now->state == JobState::suspended || !is_signal);
        const bool was_refused = target.refusal && (goes_on || !queue);
        AlertState& state = target.decision.its_alert().state;
        if (is_signal && queue && !was_missed && !target.refusal) {
            state.phase = Phase::signalled;
            // The job is owed its whole wait, however slow scancel was.
            state.counted_from += took;
            unsaved_.alerts.emplace_back(JobTracker::key_of(*target.in_queue), state);
        }
        if (!was_missed && !was_refused) continue;
        PolicyRecord record = target.record;
        record.action = PolicyAction::failed;
        record.outcome = "The site's policy could not cancel it, and will try again: " +
                         target.refusal.value_or("Slurm left it as it was");
        if (target.refusal)
            faults_.push_back(*target.refusal + ". hub.user must be a Slurm operator, and slurmdbd must answer");
        for_webhook_.push_back(unsaved_.records.emplace_back(record));
        // An scancel that timed out may have worked, and the job's owner is then owed an email.
        if (!queue) continue;
        // Back to where it stood, so that it is owed what it missed, and Slurm is left alone for another wait.
        state.phase = is_signal || policy_.signal.empty() ? Phase::warned : Phase::signalled;
        unsaved_.alerts.emplace_back(JobTracker::key_of(*target.in_queue), state);
    }
    return commit();
}

Result<> PolicyWorker::warn(const std::vector<Decision>& decisions) {
    std::map<std::uint32_t, std::vector<Decision>> by_user;
    for (const Decision& decision : decisions) {
        if (decision.action != PolicyAction::warn) continue;
        if (decision.mode == PolicyMode::observe) {
            note(decision, record_of(decision, policy_, clock_.wall(), zone_));
        } else {
            by_user[decision.job->uid()].push_back(decision);
        }
    }
    std::vector<Warning> warnings;  // Of the email that is being sent.
    std::vector<Digest> digests;
    for (const auto& [uid, own] : by_user) {
        const auto write = [&, &own = own] {
            warnings.clear();
            for (const Decision& decision : own)
                warnings.push_back({record_of(decision, policy_, clock_.wall(), zone_),
                                    decision.job->job.slurm.identity.name, remedy_of(decision.its_rule())});
            return warning_email(warnings, policy_.mail, settings_.slurm.cluster);
        };
        const auto note_sent = [&, &own = own] {
            for (std::size_t i = 0; i < own.size(); ++i) {
                warnings[i].record.time = clock_.wall();
                note(own[i], warnings[i].record);
            }
        };
        digests.push_back({uid, own.front().job->job.slurm.identity.user, write, note_sent});
    }
    return send(std::move(digests), "A job is not cancelled until its warning has gone");
}

// These emails have a digest of their own, so that they neither wait for a warning nor hold one up.
Result<> PolicyWorker::notify_owners() {
    std::vector<StoppedJob> stopped;
    auto read =
        services_.read_store([&](const StoreReader& store) { stopped = stopped_jobs(store, policy_, clock_.wall()); });
    if (!read) return read;
    std::map<std::uint32_t, std::vector<StoppedJob>> by_user;
    for (StoppedJob& job : stopped) {
        if (job.cancellation) {
            by_user[static_cast<std::uint32_t>(*job.cancellation->warning.record.uid)].push_back(std::move(job));
        } else {
            unsaved_.close(job.key, job.state);
        }
    }
    std::vector<Digest> digests;
    for (const auto& [uid, own] : by_user) {
        const auto mailed = throttle_.latest.find({uid, Contact::mailed_of_cancellation});
        if (mailed != throttle_.latest.end() && steady_now() - mailed->second < policy_.mail.digest_interval) continue;
        const auto write = [&, &own = own] {
            const auto cancellations = to_vector(own, [](const StoppedJob& job) { return *job.cancellation; });
            return cancellation_email(cancellations, policy_.mail, settings_.slurm.cluster);
        };
        const auto note_sent = [&, uid = uid, &own = own] {
            for (const StoppedJob& job : own) unsaved_.close(job.key, job.state);
            unsaved_.contacts.emplace_back(uid, Contact::mailed_of_cancellation, steady_now());
        };
        digests.push_back({uid, *own.front().cancellation->warning.record.user, write, note_sent});
    }
    return send(std::move(digests), "The letter about the cancelled jobs will be tried again");
}

Result<> PolicyWorker::send(std::vector<Digest> digests, const std::string& consequence) {
    // Those who were tried longest ago come first, so that an address that hangs keeps no one else waiting.
    std::stable_sort(digests.begin(), digests.end(),
                     [&](const Digest& a, const Digest& b) { return next_try_[a.uid] < next_try_[b.uid]; });
    const MonoTime deadline = clock_.mono() + longest_mailing;
    for (const Digest& digest : digests) {
        const MonoTime start = clock_.mono();
        if (start > deadline || slurm_.abandoned()) break;
        if (start < next_try_[digest.uid]) {
            faults_.push_back("sendmail hung on a letter to " + digest.login + ", which waits for the next digest");
            continue;
        }
        const auto sent = services_.send_email(policy_.mail, digest.login, digest.write(), false);
        next_try_[digest.uid] = sent ? start : next_try_after(start, clock_.mono(), policy_.mail);
        if (sent) {
            digest.note_sent();
        } else {
            faults_.push_back(sent.error().message + ". " + consequence);
        }
        if (auto saved = commit(); !saved) return saved;
    }
    return commit();
}

void PolicyWorker::notify_admins() {
    const MonoTime start = clock_.mono();
    if (!throttle_.paused || start < next_try_for_admins_) return;
    std::optional<std::pair<std::int64_t, PolicyRecord>> pause;
    const auto read = services_.read_store([&](const StoreReader& store) {
        pause = store.policy_pause();
        if (pause && (pause->second.by || store.fact(told_fact) == std::to_string(pause->first))) pause.reset();
    });
    if (!read || !pause) return;
    const Email email = pause_email(pause->second, settings_.slurm.cluster);
    bool is_told = false;
    for (const std::string& admin : policy_.mail.admins) {
        const auto sent = services_.send_email(policy_.mail, admin, email, true);
        if (!sent) faults_.push_back(sent.error().message);
        is_told = is_told || sent;
    }
    if (!is_told) next_try_for_admins_ = next_try_after(start, clock_.mono(), policy_.mail);
    if (is_told)
        writer_.submit(
            {[number = pause->first](StoreWriter& store) { store.set_fact(told_fact, std::to_string(number)); },
             [](const Result<>&) {}});
}

}  // namespace sjoule
