#include "saving/worker/time_limits.hpp"

#include "core/model/notes.hpp"

namespace sjoule {
namespace {

// Many jobs that start together must not hold up the next look at the queue. The rest wait for the next round.
constexpr Duration longest_round = 5s;
constexpr Duration life_of_caps = 10min;

// Slurm has no change that fails if the job has changed meanwhile, and the look at the queue may be minutes old. So
// the limit is read again just before. Nothing is done if it differs.
Result<> replace_limit(Slurm& slurm, const SlurmJob& job, std::chrono::minutes limit) {
    return slurm.allowance_of(id_of(job)).and_then([&](const JobAllowance& now) {
        return now.time_limit == job.time_limit ? slurm.set_time_limit(id_of(job), limit) : Result<>{};
    });
}

StoreReader::AttemptKey attempt_of(const SlurmJob& job) { return {job.identity.raw_id, job.submit}; }

}  // namespace

bool TimeLimits::may_call() const { return clock_.mono() < give_up_; }

bool TimeLimits::begin_round(const std::vector<const SlurmJob*>& queue, Slurm& slurm) {
    give_up_ = clock_.mono() + longest_round;
    reservations_.reset();
    if (!extensions_)
        std::ignore = writer_.submit_and_wait([&](StoreWriter& store) { extensions_ = store.limit_extensions(); });
    if (!extensions_) return false;
    if (extensions_->empty() && verdicts_.empty()) return true;

    std::map<RawJobId, const SlurmJob*> queued;
    for (const SlurmJob* job : queue) queued[job->identity.raw_id] = job;
    std::erase_if(verdicts_, [&](const auto& each) {
        const auto job = queued.find(each.first.first);
        return job == queued.end() || attempt_of(*job->second) != each.first;
    });
    std::vector<RawJobId> done;
    for (const auto& [raw_id, extension] : *extensions_) {
        const auto found = queued.find(raw_id);
        const SlurmJob* job = found == queued.end() ? nullptr : found->second;
        if (job != nullptr && job->state != JobState::pending) continue;
        // A requeued job with a limit above its partition's would never start again.
        if (job == nullptr || job->time_limit != extension.extended) {
            done.push_back(raw_id);
        } else if (!may_call()) {
            continue;
        } else if (const auto set = replace_limit(slurm, *job, extension.original); !set) {
            fault_.fault("cannot take back the longer time limit of a requeued job: " + set.error().message);
        }
    }
    const auto forget = [&](StoreWriter& store) {
        for (const RawJobId raw_id : done) store.forget_limit_extension(raw_id);
    };
    if (!done.empty() && writer_.submit_and_wait(forget)) {
        for (const RawJobId raw_id : done) extensions_->erase(raw_id);
    }
    return true;
}

std::optional<LimitExtension> TimeLimits::needed_by(const SlurmJob& job, double allowed_slowdown) const {
    if (!job.time_limit) return std::nullopt;
    const auto limit = std::chrono::floor<std::chrono::minutes>(*job.time_limit);
    const auto earlier = extensions_->find(job.identity.raw_id);
    const bool is_ours = earlier != extensions_->end() && earlier->second.extended == limit;
    const auto original = is_ours ? earlier->second.original : limit;
    const auto extended = extended_limit(original, allowed_slowdown);
    return extended > limit ? std::optional{LimitExtension{original, extended}} : std::nullopt;
}

std::optional<Note> TimeLimits::obstacle_of(const SlurmJob& job, double allowed_slowdown, Slurm& slurm) {
    if (auto obstacle = obstacle_to_more_time(job)) return obstacle;
    const auto needed = needed_by(job, allowed_slowdown);
    if (!needed) return std::nullopt;
    // To extend a limit again that its user has just lowered would let a job run for ever.
    if (const auto earlier = extensions_->find(job.identity.raw_id); earlier != extensions_->end() &&
                                                                     job.time_limit != earlier->second.extended &&
                                                                     job.time_limit != earlier->second.original)
        return notes::save_time_limit("its time limit was changed while it ran");
    if (const auto verdict = verdicts_.find(attempt_of(job)); verdict != verdicts_.end()) return verdict->second;
    if (!may_call()) return notes::save_too_short();
    if (!reservations_) reservations_ = slurm.reservations();
    if (!*reservations_) {
        fault_.fault("cannot list the reservations: " + reservations_->error().message);
        return notes::save_time_limit("the hub cannot see whether Slurm has reserved its nodes");
    }
    const WallTime new_end = *job.end + (needed->extended - *job.time_limit);
    auto obstacle = obstacle_among(**reservations_, job, new_end, clock_.wall());
    if (!obstacle) {
        const auto capped = obstacle_of_caps(job, *needed, slurm);
        if (!capped) {
            fault_.fault("cannot check a job against MaxTRESMinsPerJob: " + capped.error().message);
            return notes::save_time_limit("the hub cannot see the limits of Slurm's accounting");
        }
        obstacle = *capped;
    }
    verdicts_[attempt_of(job)] = obstacle;
    return obstacle;
}

Result<std::optional<Note>> TimeLimits::obstacle_of_caps(const SlurmJob& job, const LimitExtension& extension,
                                                         Slurm& slurm) {
    if (clock_.mono() >= caps_lapse_) {
        caps_ = slurm.caps_on_tres_minutes();
        caps_lapse_ = caps_ ? clock_.mono() + life_of_caps : give_up_;
    }
    if (!caps_) return fail(caps_.error());
    if (caps_->empty()) return std::nullopt;
    return slurm.allowance_of(id_of(job)).map([&](const JobAllowance& now) {
        return obstacle_among(*caps_, now.allocated, extension);
    });
}

TimeLimits::Room TimeLimits::make_room(const SlurmJob& job, double allowed_slowdown, Slurm& slurm) {
    const RawJobId raw_id = job.identity.raw_id;
    const auto needed = needed_by(job, allowed_slowdown);
    if (!needed) {
        const auto made = extensions_->find(raw_id);
        const bool is_extended = job.time_limit && made != extensions_->end();
        return {true, {}, is_extended ? made->second.extended - made->second.original : Duration{}};
    }
    // It is stored first, so that after a crash the new limit is known to be the hub's own and is not extended again.
    if (!may_call() || !writer_.submit_and_wait([&](StoreWriter& store) { store.keep(raw_id, *needed); })) return {};
    (*extensions_)[raw_id] = *needed;
    std::optional<Note>& verdict = verdicts_[attempt_of(job)];
    if (const auto set = replace_limit(slurm, job, needed->extended); !set) {
        verdict = notes::save_time_limit("Slurm did not let the hub extend its time limit");
        if (set.error().message.find("already finished") == std::string::npos)
            fault_.fault("cannot extend a time limit, so the job is not slowed: " + set.error().message);
        return {false, verdict};
    }
    fault_.recovered("time limits are extended again");
    // If a later look shows any other limit, somebody has chosen that one, and it stays.
    verdict = notes::save_time_limit("its time limit was changed while it ran");
    return {};
}

}  // namespace sjoule
