#include "saving/decision/permits.hpp"

#include <cmath>
#include <random>
#include <set>

#include "core/model/hostlist.hpp"
#include "core/model/notes.hpp"

namespace sjoule {
namespace {

// The tuner's account rests on noisy readings, so a job can pass its allowance by a little.
constexpr double margin_of_extension = 1.5;

std::vector<std::string> hosts_in(const std::string& hostlist) {
    return expand_hostlist(hostlist).value_or(std::vector<std::string>{});
}

std::optional<Note> obstacle_of_job(const SlurmJob& job, const OffersByNode& offers) {
    // Its components wait for each other, so slowing one would slow the others, whose limits we do not extend.
    if (job.identity.alias && job.identity.alias->kind == JobId::Kind::component) return notes::save_heterogeneous();
    if (job.uses_mps || !job.shards_by_node.empty()) return notes::save_shared_device();
    for (const auto& [node, offer] : offers) {
        if (offer.obstacle && *offer.obstacle != notes::save_dry_run) return offer.obstacle;
    }
    const std::vector<std::string> hosts = hosts_in(job.identity.hostlist);
    for (const std::string& host : hosts) {
        const auto offer = offers.find(host);
        if (offer == offers.end()) return notes::save_other_node(host + " has run no step, or is not ready for it");
        if (offer->second.control != offers.begin()->second.control)
            return notes::save_other_node(host + " has another kind of control");
    }
    if (hosts.size() != offers.size()) return notes::save_other_node("Slurm lists other nodes for this job");
    return std::nullopt;
}

}  // namespace

double allowed_slowdown_of(const SlurmJob& job, const OffersByNode& offers, const SiteSlowdowns& site) {
    std::optional<double> allowed;
    for (const auto& [node, offer] : offers) lower_to(allowed, offer.asked_slowdown);
    for (const auto& [defaults, name] :
         {std::pair{&site.by_qos, &job.qos}, {&site.by_partition, &job.identity.partition}}) {
        if (const auto found = defaults->find(*name); !allowed && found != defaults->end()) allowed = found->second;
    }
    return std::min(allowed.value_or(0), site.most);
}

SlowingPermit agree_on_slowing(const SlurmJob& job, const OffersByNode& offers) {
    SlowingPermit permit;
    permit.raw_id = job.identity.raw_id;
    permit.obstacle = obstacle_of_job(job, offers);
    if (permit.obstacle) return permit;
    bool has_progress = false;
    bool ceiling_saves = true;
    permit.lowest_level = 0;
    for (const auto& [node, offer] : offers) {
        has_progress = has_progress || offer.has_progress;
        ceiling_saves = ceiling_saves && offer.ceiling_saves && is_clock(offer.control);
        permit.lowest_level = std::max(permit.lowest_level, offer.lowest_level);
        permit.is_dry_run = permit.is_dry_run || offer.obstacle.has_value();
    }
    if (has_progress) {
        permit.role = SlowingRole::tuner;
        permit.has_followers = offers.size() > 1;
    } else if (ceiling_saves) {
        permit.role = SlowingRole::ceiling;
    } else {
        permit.obstacle = notes::save_no_progress();
    }
    return permit;
}

TrialArm trial_arm_of(const SlurmJob& job, double trial_share) {
    if (trial_share <= 0) return TrialArm::none;
    // The standard fixes these numbers, so another build of the hub draws the same.
    std::seed_seq seeds{job.identity.raw_id, static_cast<std::uint32_t>(job.submit.time_since_epoch() / 1s)};
    std::mt19937 random{seeds};
    const auto draw = [&] { return std::ldexp(static_cast<double>(random()), -32); };
    if (draw() >= trial_share) return TrialArm::none;
    return draw() < 0.5 ? TrialArm::control : TrialArm::treated;
}

std::chrono::minutes extended_limit(std::chrono::minutes limit, double allowed_slowdown) {
    return limit + std::chrono::ceil<std::chrono::minutes>(
                       std::chrono::round<std::chrono::milliseconds>(limit * (allowed_slowdown * margin_of_extension)));
}

std::optional<Note> obstacle_to_more_time(const SlurmJob& job) {
    // The plain form of squeue, which is used while slurmdbd is away, shows no reservation and no QOS.
    if (!job.is_batch) return notes::save_time_limit("Slurm does not show all of this job's limits at present");
    if (job.place.has_deadline) return notes::save_time_limit("this job has a deadline");
    if (!job.reservation.empty()) return notes::save_time_limit("this job must end with its reservation");
    if (!job.start || !job.end || (!job.time_limit && *job.end - *job.start < stands_for_no_limit - 24h))
        return notes::save_time_limit("Slurm does not show this job's time limit");
    return std::nullopt;
}

std::optional<Note> obstacle_among(const std::vector<Reservation>& reservations, const SlurmJob& job, WallTime new_end,
                                   WallTime now) {
    const std::vector<std::string> hosts = hosts_in(job.identity.hostlist);
    const std::set<std::string> own{hosts.begin(), hosts.end()};
    for (const Reservation& reservation : reservations) {
        if (reservation.start <= now || reservation.start >= new_end) continue;
        if (std::ranges::any_of(hosts_in(reservation.hostlist), [&](const auto& host) { return own.contains(host); }))
            return notes::save_time_limit("a reservation of its nodes would begin before its new end");
    }
    return std::nullopt;
}

std::optional<Note> obstacle_among(const std::vector<TresCounts>& caps_in_minutes, const TresCounts& allocated,
                                   const LimitExtension& extension) {
    for (const TresCounts& caps : caps_in_minutes) {
        for (const auto& [name, cap] : caps) {
            const auto held = allocated.find(name);
            if (held == allocated.end()) continue;
            // Slurm prints some amounts with only a few digits.
            const std::chrono::duration<double, std::ratio<60>> time_to_cap{cap / held->second};
            if (time_to_cap * 1.01 >= extension.original && time_to_cap * 0.99 < extension.extended)
                return notes::save_time_limit("it could then meet the site's MaxTRESMinsPerJob for " + name);
        }
    }
    return std::nullopt;
}

}  // namespace sjoule
