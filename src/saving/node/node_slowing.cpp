#include "saving/node/node_slowing.hpp"

#include <fmt/core.h>

#include "core/model/notes.hpp"
#include "saving/tuner/ceiling.hpp"

namespace sjoule {
namespace {

constexpr Duration between_tries_to_restore = 10s;
// A job's script can end before its other steps, which Slurm then gives KillWait and UnkillableStepTimeout.
constexpr Duration longest_end_of_steps = 5min;

bool are_same(const HeldDevices& a, const HeldDevices& b) {
    return a.sockets == b.sockets && std::ranges::equal(a.gpus, b.gpus, {}, &GpuDevice::uuid, &GpuDevice::uuid);
}

std::optional<double> asked_slowdown(const SlowdownRequest& request) {
    return request.basis_points ? std::optional{*request.basis_points / basis_points_per_one} : std::nullopt;
}

bool ceiling_saves_on(const SlowableJob& job, const std::vector<std::string>& site_models) {
    const auto saves = [&](const std::string& model) {
        return ceiling_is_known_to_save(model) || std::ranges::count(site_models, model) > 0;
    };
    if (job.devices.gpus.empty()) return saves(job.usage->cpu_model);
    return std::ranges::all_of(job.devices.gpus, saves, &GpuDevice::model);
}

// The first of the site's controls that the devices have. The error is that of the first that they lack.
Result<std::pair<ControlKind, double>> first_control(const NodeControls& controls,
                                                     const std::vector<ControlKind>& kinds,
                                                     const HeldDevices& devices) {
    std::optional<Error> error;
    for (const ControlKind kind : kinds) {
        if (is_for_gpus(kind) == devices.gpus.empty()) continue;
        const auto range = controls.range(kind, devices);
        if (range && range->lowest_level < 1) return std::pair{kind, range->lowest_level};
        if (!error) error = range ? Error{"the setting is already as low as it can be"} : range.error();
    }
    return fail(error.value_or(Error{"the site's save.controls has none for this kind of device"}));
}

void log_change(const NodeControls& controls, RawJobId job, std::string_view action, ControlKind kind,
                const HeldDevices& devices, double level) {
    if (const auto change = controls.describe(kind, devices, level))
        log_line(fmt::format("job {}: {} {}", job, action, *change));
}

}  // namespace

NodeSlowing::NodeSlowing(const Settings& settings, Links links)
    : settings_{settings.save}, sampling_interval_{settings.sampling.interval}, links_{std::move(links)} {}

void NodeSlowing::note_hub(bool is_connected) {
    is_connected_ = is_connected;
    sent_offers_.clear();
    for (auto& [key, job] : jobs_) job.slowing.drop_permit();
}

void NodeSlowing::take_permits(const SlowingPermits& permits, MonoTime now) {
    for (const SlowingPermit& permit : permits.jobs) {
        if (const auto job = jobs_.find({permit.raw_id, permit.first_seen}); job != jobs_.end())
            job->second.slowing.take_permit(permit, now);
    }
}

void NodeSlowing::take_order(const LevelOrder& order, MonoTime now) {
    for (auto& [key, job] : jobs_) {
        if (key.first == order.raw_id) job.slowing.take_order(order, now);
    }
}

void NodeSlowing::take_mark(RawJobId raw_id, const Mark& mark, MonoTime sent) {
    for (auto job = jobs_.lower_bound({raw_id, {}}); job != jobs_.end() && job->first.first == raw_id; ++job)
        job->second.slowing.take_mark(mark, sent);
}

bool NodeSlowing::has_settings_to_restore() const {
    return std::ranges::any_of(jobs_,
                               [](const auto& entry) { return entry.second.has_journal && !entry.second.is_running; });
}

bool NodeSlowing::is_calling_controls() const {
    return std::ranges::any_of(jobs_, [](const auto& entry) { return entry.second.is_busy; });
}

void NodeSlowing::attend(const std::vector<SlowableJob>& running, MonoTime now) {
    next_due_ = MonoTime::max();
    for (auto& [key, job] : jobs_) job.is_running = false;
    for (const SlowableJob& each : running) {
        if (!settings_.enabled) {
            if (const auto asked = asked_slowdown(each.request); asked > 0.0) {
                if (!each.usage->saving) each.usage->saving.emplace().allowed_slowdown = *asked;
                each.usage->saving->obstacle = notes::save_not_enabled();
            }
            continue;
        }
        const Key key{each.usage->identity.raw_id, each.usage->first_seen};
        auto job = jobs_.find(key);
        if (job == jobs_.end()) job = jobs_.emplace(key, Job{{settings_.interval, sampling_interval_}}).first;
        attend_to(key, job->second, each, now);
    }
    for (auto& [key, job] : jobs_) {
        if (!job.has_journal || job.is_busy || (job.is_running && !job.may_be_stuck)) continue;
        if (!job.is_running && !job.ended_at) job.ended_at = job.retry_at = now;
        if (now < job.retry_at) {
            next_due_ = std::min(next_due_, job.retry_at);
        } else if (job.is_running) {
            return_to_full_speed(key, job);
        } else {
            restore(key, job, now - *job.ended_at < longest_end_of_steps);
        }
    }
    std::erase_if(jobs_, [](const auto& entry) {
        return !entry.second.is_running && !entry.second.is_busy && !entry.second.has_journal;
    });
    send_offers();
}

std::optional<Note> NodeSlowing::own_obstacle(const Job& job, const SlowableJob& running) {
    if (running.request.sets_frequency) return notes::save_own_frequency();
    if (running.request.has_step_time_limit) return notes::save_step_time_limit();
    if (running.obstacle) return running.obstacle;
    if (job.has_control && !are_same(job.devices, running.devices)) return notes::save_shared_device();
    return job.failure;
}

// Starts the job's account once it is known to accept a slowdown, and keeps its reason up to date.
void NodeSlowing::record_permit(const Job& job, const SlowableJob& running, MonoTime now) {
    const SlowingPermit* permit = job.slowing.permit(now);
    std::optional<double> allowed = job.offer.asked_slowdown;
    if (permit != nullptr) lower_to(allowed, std::optional{permit->allowed_slowdown});
    std::optional<PartSaving>& saving = running.usage->saving;
    if (allowed > 0.0 && (!saving || permit != nullptr)) {
        if (!saving) saving.emplace().obstacle = notes::save_too_short();
        saving->allowed_slowdown = std::min(*allowed, settings_.max_slowdown);
    }
    if (!saving) return;
    if (const auto own = own_obstacle(job, running); own && running.request.has_run_a_step) {
        saving->obstacle = own;
    } else if (permit == nullptr) {
        if (job.is_offered && (!is_connected_ || saving->control)) saving->obstacle = notes::save_no_hub();
    } else if (allowed == 0.0) {
        saving->obstacle = notes::save_opted_out();
    } else {
        const bool is_dry_run = permit->is_dry_run && permit->role != SlowingRole::none;
        saving->obstacle = is_dry_run ? notes::save_dry_run() : permit->obstacle;
        if (permit->role != SlowingRole::none && !is_dry_run && !saving->control) {
            saving->control = job.offer.control;
            has_news_ = true;
        }
        if (!saving->obstacle && !job.has_journal && saving->lowered == Duration{} &&
            permit->role != SlowingRole::ceiling)
            saving->obstacle = notes::save_still_measuring();
    }
    if (permit == nullptr) return;
    if (job.offer.asked_slowdown > saving->allowed_slowdown && allowed > 0.0)
        add_note(running.usage->notes, notes::slowdown_capped());
    if (saving->trial == TrialArm::none) saving->trial = permit->trial;
    saving->limit_extension = std::max(saving->limit_extension, permit->limit_extension);
}

void NodeSlowing::attend_to(const Key& key, Job& job, const SlowableJob& running, MonoTime now) {
    job.is_running = true;
    SlowingOffer& offer = job.offer;
    std::tie(offer.raw_id, offer.first_seen) = key;
    offer.asked_slowdown = asked_slowdown(running.request);
    offer.has_progress = job.slowing.has_progress();
    const std::optional<Note> obstacle = own_obstacle(job, running);
    offer.obstacle = !obstacle && settings_.dry_run ? notes::save_dry_run() : obstacle;
    // A short job is left alone, and a job that reports progress has had the time to begin.
    const bool is_old_enough = running.request.has_run_a_step && now - running.start >= settings_.interval;
    const bool declines = obstacle || offer.asked_slowdown == 0.0;
    if (is_old_enough && !declines && !job.has_control && !job.is_busy && !running.must_not_open_gpus)
        find_control(key, job, running);
    job.is_offered = is_old_enough && (declines || job.has_control);

    record_permit(job, running, now);
    if (!running.usage->saving) return;
    PartSaving& saving = *running.usage->saving;
    job.slowing.account(now, saving);
    if (!obstacle || job.has_journal) running.level->set(job.rounded_level, now);
    const SlowingPermit* permit = job.slowing.permit(now);
    const bool may_slow = job.has_control && !declines && !running.is_suspended;
    job.slowing.advance(now, running.energy, may_slow ? std::optional{offer.control} : std::nullopt, saving);
    const double wanted = job.slowing.wanted_level();
    const bool must_wait = job.is_busy || job.failure || (running.must_not_open_gpus && wanted < job.asked_level);
    if (wanted != job.asked_level && !must_wait) {
        job.asked_level = wanted;
        if (wanted < 1 && (settings_.dry_run || permit->is_dry_run)) {
            log_level(key, job);
        } else if (wanted < 1 || job.has_journal) {
            set_level(key, job);
        }
    }
    if (auto order = job.slowing.take_order_to_send(std::max(wanted, job.asked_level), now)) {
        order->raw_id = key.first;
        links_.send_order(*order);
    }
    next_due_ = std::min(next_due_, job.slowing.next_due(now));
}

void NodeSlowing::find_control(const Key& key, Job& job, const SlowableJob& running) {
    job.is_busy = true;
    job.devices = running.devices;
    job.offer.ceiling_saves = ceiling_saves_on(running, settings_.ceiling_models);
    links_.run([this, key, kinds = settings_.controls, devices = job.devices](NodeControls& controls) {
        return [this, key, found = first_control(controls, kinds, devices)](MonoTime) {
            Job& same = jobs_.at(key);
            same.is_busy = false;
            same.has_control = found.has_value();
            if (found) {
                std::tie(same.offer.control, same.offer.lowest_level) = *found;
            } else {
                same.failure = notes::save_no_control(found.error().message);
            }
        };
    });
}

void NodeSlowing::log_level(const Key& key, Job& job) {
    job.is_busy = true;
    links_.run(
        [this, key, kind = job.offer.control, devices = job.devices, level = job.asked_level](NodeControls& controls) {
            log_change(controls, key.first, "this is a dry run, which would lower", kind, devices, level);
            return [this, key](MonoTime) { jobs_.at(key).is_busy = false; };
        });
}

void NodeSlowing::set_level(const Key& key, Job& job) {
    job.is_busy = true;
    links_.run([this, key, kind = job.offer.control, devices = job.devices, level = job.asked_level,
                is_first = !std::exchange(job.has_journal, true)](NodeControls& controls) {
        if (is_first) log_change(controls, key.first, "lowering", kind, devices, level);
        const Result<double> rounded = controls.set(key.first, kind, devices, level).and_then([&] {
            return level < 1 ? controls.rounded_level(kind, devices, level) : 1;
        });
        return [this, key, level, rounded](MonoTime now) {
            Job& same = jobs_.at(key);
            same.is_busy = false;
            if (rounded) {
                same.rounded_level = *rounded;
                same.slowing.note_in_force(level, *rounded, now);
                return;
            }
            // The devices count as being at their last level until they are seen at full speed.
            log_line(fmt::format("job {} is slowed no more, since {}", key.first, rounded.error().message));
            same.failure = notes::save_no_control(rounded.error().message);
            same.may_be_stuck = true;
        };
    });
}

void NodeSlowing::return_to_full_speed(const Key& key, Job& job) {
    job.is_busy = true;
    links_.run([this, key, kind = job.offer.control, devices = job.devices](NodeControls& controls) {
        return [this, key, returned = controls.set(key.first, kind, devices, 1).has_value()](MonoTime now) {
            Job& same = jobs_.at(key);
            same.is_busy = false;
            same.may_be_stuck = !returned;
            same.retry_at = now + between_tries_to_restore;
            if (!returned) return;
            same.rounded_level = 1;
            same.slowing.note_in_force(1, 1, now);
        };
    });
}

void NodeSlowing::restore(const Key& key, Job& job, bool steps_may_run) {
    job.is_busy = true;
    links_.run([this, key, steps_may_run](NodeControls& controls) {
        const Result<> restored = controls.restore(key.first, steps_may_run);
        return [this, key, restored, is_kept = controls.has_journal(key.first)](MonoTime now) {
            Job& same = jobs_.at(key);
            same.is_busy = false;
            same.has_journal = is_kept;
            same.retry_at = now + between_tries_to_restore;
            if (restored) {
                restore_fault_.recovered("clocks and power limits can be restored again");
            } else {
                restore_fault_.fault(restored.error().message + ". sjouled keeps trying.");
            }
        };
    });
}

void NodeSlowing::send_offers() {
    std::vector<SlowingOffer> offers;
    for (const auto& [key, job] : jobs_) {
        if (job.is_running && job.is_offered) offers.push_back(job.offer);
    }
    if (!is_connected_ || offers == sent_offers_) return;
    links_.send_offers({offers});
    sent_offers_ = std::move(offers);
}

}  // namespace sjoule
