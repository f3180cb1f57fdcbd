#include "hub/policy_keeper.hpp"

#include <algorithm>

#include "policy/wording.hpp"
#include "service/judged_attempt.hpp"
#include "service/policy_status.hpp"
#include "system/local_zone.hpp"

namespace sjoule {
namespace {

constexpr Duration patience_with_nodes = 1500ms;
constexpr Duration longest_mailing = 20s;
constexpr const char* told_fact = "policy_pause_told";

// A sendmail that had to be killed may have sent its letter all the same, and that must not become a flood.
MonoTime next_try_after(MonoTime start, MonoTime end, const MailSettings& mail) {
    return end - start > longest_mailing ? start + mail.digest_interval : start;
}

}  // namespace

PolicyKeeper::PolicyKeeper(const Settings& settings, RuleBook& rules, Writer& writer, Slurm& slurm, const Clock& clock,
                           PolicyServices services)
    : settings_{settings},
      rules_{rules},
      writer_{writer},
      slurm_{slurm},
      clock_{clock},
      services_{std::move(services)},
      zone_{local_time_zone()},
      docket_{settings.sampling.interval} {}

WallTime PolicyKeeper::steady_now() const {
    return WallTime{std::chrono::floor<std::chrono::milliseconds>(clock_.mono().time_since_epoch()) +
                    *steady_less_mono_};
}

Duration PolicyKeeper::serve(unsigned round) {
    rules_.reload();
    policy_ = rules_.policy();
    if (const auto done = run_round(round); !done && !slurm_.abandoned()) faults_.push_back(done.error().message);
    if (const auto called =
            services_.call_webhook(policy_.mail, settings_.slurm.cluster, std::exchange(for_webhook_, {}));
        !called)
        faults_.push_back(called.error().message);
    std::map<Docket::Key, PolicyStanding> standings;
    for (const JobCases* job : docket_.jobs()) standings[Docket::key_of(job->job.slurm)] = standing_of(*job);
    rules_.publish(std::move(standings), std::exchange(faults_, {}), desk_.paused);
    return settings_.slurm.refresh;
}

Result<> PolicyKeeper::commit() {
    if (unsaved_.empty()) return {};
    return writer_.submit_and_wait([&](StoreWriter& store) { unsaved_.write(store); }).map([&] { unsaved_ = {}; });
}

Result<Decisions> PolicyKeeper::hear_nodes() {
    std::vector<RawJobId> wanted;
    for (const JobCases* job : docket_.jobs()) {
        if (needs_clock(*job, desk_, policy_, steady_now())) wanted.push_back(job->job.slurm.identity.raw_id);
    }
    // The nodes before the store: what they have sent meanwhile is then in one or the other.
    const LiveParts live = services_.ask_nodes(wanted, patience_with_nodes);
    return services_.read_store([&](const StoreReader& store) { docket_.follow_nodes(store, live.updates, unsaved_); })
        .map([&] { return decide(docket_.jobs(), desk_, policy_, steady_now()); });
}

Result<> PolicyKeeper::run_round(unsigned round) {
    const Partitions partitions = services_.partitions();
    const auto needs_partitions = [](const PolicyRule& rule) {
        return rule.yardstick == Yardstick::no_gpu && rule.partitions.empty();
    };
    // Its warnings would be withdrawn, and then given again.
    if (partitions.empty() && std::any_of(policy_.rules.begin(), policy_.rules.end(), needs_partitions))
        return round == 0 ? Result<>{} : fail("the policy waits until sinfo has said which partitions have GPUs");
    // Nothing more is done while what was done is not on record.
    auto read = commit().and_then([&] {
        return services_.read_store([&](const StoreReader& store) {
            desk_ = store.policy_desk();
            docket_.follow_store(store, policy_, partitions, clock_.wall(), unsaved_);
        });
    });
    if (!read) return read;
    if (!steady_less_mono_) {
        WallTime start = clock_.wall();
        for (const auto& [who, time] : desk_.latest) start = std::max(start, time);
        steady_less_mono_ =
            start.time_since_epoch() - std::chrono::floor<std::chrono::milliseconds>(clock_.mono().time_since_epoch());
    }
    auto decisions = hear_nodes();
    if (!decisions) return fail(decisions.error());
    Result<std::vector<SlurmJob>> queue;
    MonoTime queue_time;
    if (std::any_of(decisions->all.begin(), decisions->all.end(), std::mem_fn(&Decision::harms)) &&
        rules_.is_settled() && clock_.mono() >= next_look_) {
        const MonoTime asked = clock_.mono();
        queue = slurm_.queue(squeue_timeout);
        queue_time = clock_.mono();
        next_look_ = queue_time + pause_after_look({}, queue ? queue->size() : 0, queue_time - asked);
        if (!queue) faults_.push_back(queue.error().message + ". No job is cancelled meanwhile");
        // Slurm may have been slow to answer.
        if (decisions = hear_nodes(); !decisions) return fail(decisions.error());
    }
    if (decisions->users_over_limit > 0) {
        desk_.paused = true;
        for_webhook_.push_back(
            unsaved_.records.emplace_back(pause_record(decisions->users_over_limit, policy_, clock_.wall())));
    }
    for (const Decision& decision : decisions->all) {
        if (decision.action == PolicyAction::clear || decision.action == PolicyAction::would_cancel)
            note(decision, record_of(decision, policy_, clock_.wall(), zone_));
    }
    return commit()
        .and_then([&] { return harm(decisions->all, queue.value_or(std::vector<SlurmJob>{}), queue_time); })
        .map([&] { tell_admins(); })
        .and_then([&] { return warn(decisions->all); });
}

void PolicyKeeper::note(const Decision& decision, const PolicyRecord& record) {
    note_done(decision, desk_, steady_now());
    unsaved_.records.push_back(record);
    unsaved_.cases.emplace_back(Docket::key_of(decision.job->job.slurm), decision.its_case().kept);
    for (const Contact kind : {Contact::mailed, Contact::mailed_in_observe, Contact::cancelled}) {
        if (const auto time = desk_.latest.find({decision.job->uid(), kind});
            time != desk_.latest.end() && (kind == Contact::cancelled) == decision.harms())
            unsaved_.contacts.emplace_back(decision.job->uid(), kind, time->second);
    }
    if (decision.mode != PolicyMode::observe) for_webhook_.push_back(record);
}

Result<> PolicyKeeper::warn(const std::vector<Decision>& decisions) {
    // Those who were tried longest ago come first, so that an address that hangs keeps no one else waiting.
    std::map<std::pair<MonoTime, std::uint32_t>, std::vector<Decision>> digests;
    for (const Decision& decision : decisions) {
        if (decision.action != PolicyAction::warn) continue;
        if (decision.mode == PolicyMode::observe) {
            note(decision, record_of(decision, policy_, clock_.wall(), zone_));
        } else {
            digests[{next_try_[decision.job->uid()], decision.job->uid()}].push_back(decision);
        }
    }
    const MonoTime deadline = clock_.mono() + longest_mailing;
    for (const auto& [turn, digest] : digests) {
        const MonoTime start = clock_.mono();
        if (start > deadline || slurm_.abandoned()) break;
        if (start < turn.first) {
            faults_.push_back("sendmail hung on a warning to " + digest.front().job->job.slurm.identity.user +
                              ", which waits for the next digest");
            continue;
        }
        std::vector<Warning> warnings;
        for (const Decision& decision : digest)
            warnings.push_back({record_of(decision, policy_, clock_.wall(), zone_),
                                decision.job->job.slurm.identity.name, remedy_of(decision.its_rule())});
        const auto sent = services_.send_letter(policy_.mail, digest.front().job->job.slurm.identity.user,
                                                warning_letter(warnings, policy_.mail, settings_.slurm.cluster), false);
        next_try_[turn.second] = sent ? start : next_try_after(start, clock_.mono(), policy_.mail);
        if (!sent) faults_.push_back(sent.error().message + ". A job is not cancelled until its warning has gone");
        for (std::size_t i = 0; sent && i < digest.size(); ++i) {
            warnings[i].record.time = clock_.wall();
            note(digest[i], warnings[i].record);
        }
        if (auto saved = commit(); !saved) return saved;
    }
    return commit();
}

void PolicyKeeper::tell_admins() {
    const MonoTime start = clock_.mono();
    if (!desk_.paused || start < next_try_for_admins_) return;
    std::optional<std::pair<std::int64_t, PolicyRecord>> pause;
    const auto read = services_.read_store([&](const StoreReader& store) {
        pause = store.policy_pause();
        if (pause && (pause->second.by || store.fact(told_fact) == std::to_string(pause->first))) pause.reset();
    });
    if (!read || !pause) return;
    const Letter letter = pause_letter(pause->second, settings_.slurm.cluster);
    bool is_told = false;
    for (const std::string& admin : policy_.mail.admins) {
        const auto sent = services_.send_letter(policy_.mail, admin, letter, true);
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
