#include "saving/worker/permit_worker.hpp"

#include <fmt/core.h>

#include "core/model/notes.hpp"

namespace sjoule {
namespace {

constexpr std::chrono::days reach_of_learning{30};
constexpr std::size_t like_jobs_used = 5;

std::vector<JobSummary> tuned_jobs_of(const JobIdentity& owner, const std::string& store_path, WallTime now) {
    std::vector<JobSummary> jobs;
    const auto keep = [&](const JobSummary& job) {
        if (job.saving.best_level && job.uid == owner.uid) jobs.push_back(job);
    };
    // Without them, the tuner starts from full speed.
    std::ignore = Store::open_to_read(store_path).and_then([&](Store store) {
        return store.read([&](const StoreReader& reader) {
            reader.scan_summaries({now - reach_of_learning, {}, {}, owner.uid, known_text(owner.user)}, keep);
        });
    });
    std::ranges::sort(jobs, std::greater{}, &JobSummary::end);
    return jobs;
}

// The median of the newest.
std::optional<double> level_of_like_jobs(const std::vector<JobSummary>& newest_first, const SlurmJob& job,
                                         ControlKind control, double allowed_slowdown) {
    std::vector<double> levels;
    for (const JobSummary& earlier : newest_first) {
        const bool is_like = view_of(earlier.name) == job.identity.name &&
                             view_of(earlier.partition) == job.identity.partition &&
                             earlier.cpus == job.identity.cpus && earlier.saving.control == control &&
                             earlier.saving.allowed_slowdown == allowed_slowdown;
        if (is_like && levels.size() < like_jobs_used) levels.push_back(*earlier.saving.best_level);
    }
    if (levels.empty()) return std::nullopt;
    std::ranges::sort(levels);
    return levels[levels.size() / 2];
}

SlowingPermit withheld(SlowingPermit permit, Note obstacle) {
    permit.role = SlowingRole::none;
    permit.obstacle = std::move(obstacle);
    return permit;
}

}  // namespace

PermitWorker::PermitWorker(const Settings& settings, WriteQueue& writer, const Clock& clock, Nodes nodes)
    : settings_{settings}, clock_{clock}, nodes_{std::move(nodes)}, limits_{writer, clock} {}

Findings PermitWorker::health(const Partitions& partitions) const {
    const SaveSettings& save = settings_.save;
    Findings findings;
    if (save.enabled && save.dry_run)
        findings.push_back(Finding::note("saving", "save.dry_run is on at the hub, so no job is slowed"));
    for (const auto& [name, slowdown] : save.by_partition) {
        if (partitions.empty() || partitions.contains(name)) continue;
        findings.push_back(Finding::problem("saving", fmt::format("Slurm has no partition {}", name),
                                            "Correct its name under [save.partitions], and restart the hub."));
    }
    for (const auto* defaults : {&save.by_partition, &save.by_qos}) {
        for (const auto& [name, slowdown] : *defaults) {
            if (slowdown <= save.max_slowdown) continue;
            findings.push_back(Finding::note(
                "saving", fmt::format("the default for {} is above save.max_slowdown, so its jobs get {:g}%", name,
                                      100 * save.max_slowdown)));
        }
    }
    const std::scoped_lock lock{mutex_};
    if (!fault_.empty()) {
        findings.push_back(
            Finding::problem("saving", fault_, "hub.user must be an Operator in Slurm to change a job's time limit."));
    }
    return findings;
}

void PermitWorker::serve(const std::vector<const SlurmJob*>& queue, Slurm& slurm) {
    if (!limits_.begin_round(queue, slurm)) return;
    const OffersByJob all_offers = nodes_.offers();
    const Duration valid_for = 3 * pause_after_look(settings_.slurm.refresh, queue.size(), {}) + 15s;
    PermitsByNode permits;
    std::set<Attempt> offered;
    for (const SlurmJob* job : queue) {
        const auto offers = all_offers.find(job->identity.raw_id);
        if (offers == all_offers.end() || job->state != JobState::running) continue;
        offered.insert({job->identity.raw_id, job->submit});
        SlowingPermit permit = decide(*job, offers->second, slurm);
        const bool has_asked = std::ranges::any_of(
            offers->second, [](const auto& each) { return each.second.asked_slowdown.has_value(); });
        if (permit.allowed_slowdown == 0 && !has_asked) continue;
        permit.valid_for = valid_for;
        const bool is_tuned = permit.role == SlowingRole::tuner;
        const Tuned tuned = is_tuned ? choose_tuner(*job, offers->second, permit.allowed_slowdown) : Tuned{};
        permit.learned_level = tuned.learned_level;
        for (const auto& [node, offer] : offers->second) {
            permit.first_seen = offer.first_seen;
            if (is_tuned) permit.role = node == tuned.node ? SlowingRole::tuner : SlowingRole::follower;
            permits[node].jobs.push_back(permit);
        }
    }
    if (!permits.empty()) nodes_.send_permits(std::move(permits));
    std::erase_if(tuned_, [&](const auto& each) { return !offered.contains(each.first); });
    std::erase_if(logged_, [&](const Attempt& attempt) { return !offered.contains(attempt); });
    tuned_before_.clear();
    const std::scoped_lock lock{mutex_};
    fault_ = limits_.fault();
}

SlowingPermit PermitWorker::decide(const SlurmJob& job, const OffersByNode& offers, Slurm& slurm) {
    const SaveSettings& save = settings_.save;
    SlowingPermit permit = agree_on_slowing(job, offers);
    const double allowed = permit.allowed_slowdown =
        allowed_slowdown_of(job, offers, {save.max_slowdown, save.by_partition, save.by_qos});
    if (!save.enabled || allowed == 0) return withheld(permit, notes::save_not_enabled());
    if (permit.obstacle) return permit;
    if (auto obstacle = limits_.obstacle_of(job, allowed, slurm)) return withheld(permit, std::move(*obstacle));

    permit.is_dry_run = permit.is_dry_run || save.dry_run;
    if (permit.is_dry_run) {
        if (job.time_limit && logged_.insert({job.identity.raw_id, job.submit}).second) {
            const auto limit = std::chrono::floor<std::chrono::minutes>(*job.time_limit);
            log_line(fmt::format("job {}: this is a dry run, which would extend its time limit from {} to {} minutes",
                                 to_string(id_of(job)), limit.count(), extended_limit(limit, allowed).count()));
        }
        return permit;
    }
    // Both arms are drawn from the jobs that have come this far, so they are alike.
    permit.trial = trial_arm_of(job, save.trial_share);
    if (permit.trial == TrialArm::control) return withheld(permit, notes::save_trial_control());
    const TimeLimits::Room room = limits_.make_room(job, allowed, slurm);
    permit.limit_extension = room.extension;
    return room.is_made ? permit : withheld(permit, room.obstacle.value_or(notes::save_too_short()));
}

// The node keeps its role, since a new tuner would have to learn the job again.
PermitWorker::Tuned PermitWorker::choose_tuner(const SlurmJob& job, const OffersByNode& offers,
                                               double allowed_slowdown) {
    const auto [kept, is_new] = tuned_.try_emplace({job.identity.raw_id, job.submit});
    Tuned& tuned = kept->second;
    if (is_new) {
        const auto [earlier, is_unread] = tuned_before_.try_emplace(job.identity.uid);
        if (is_unread) earlier->second = tuned_jobs_of(job.identity, settings_.hub.store, clock_.wall());
        tuned.learned_level =
            level_of_like_jobs(earlier->second, job, offers.begin()->second.control, allowed_slowdown);
    }
    if (const auto own = offers.find(tuned.node); own == offers.end() || !own->second.has_progress)
        tuned.node = std::ranges::find_if(offers, [](const auto& each) { return each.second.has_progress; })->first;
    return tuned;
}

}  // namespace sjoule
