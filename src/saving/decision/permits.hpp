#pragma once

#include <map>

#include "core/model/limit_extension.hpp"
#include "core/model/reservation.hpp"
#include "core/model/slowing_messages.hpp"
#include "core/model/slurm_job.hpp"
#include "core/model/tres_counts.hpp"

// What the hub decides about slowing one running job.
namespace sjoule {

struct SiteSlowdowns {
    double most = 0;
    const std::map<std::string, double>& by_partition;
    const std::map<std::string, double>& by_qos;
};

// The job's own word comes first, then its QOS's default, then its partition's.
double allowed_slowdown_of(const SlurmJob& job, const OffersByNode& offers, const SiteSlowdowns& site);

// What all of the job's nodes can do together. The role is `tuner` for any job that reports progress, and it is `none`
// if there is an obstacle. The time limit is not looked at.
SlowingPermit agree_on_slowing(const SlurmJob& job, const OffersByNode& offers);

// It is the same at every call, so that a restart of the hub moves no job to another arm.
TrialArm trial_arm_of(const SlurmJob& job, double trial_share);

// The limit that leaves a slowed job at least the work that it could do before.
std::chrono::minutes extended_limit(std::chrono::minutes limit, double allowed_slowdown);

// Why this job must end when it would have, if it must.
std::optional<Note> obstacle_to_more_time(const SlurmJob& job);
// The same, for reservations that would begin on its nodes before its new end.
std::optional<Note> obstacle_among(const std::vector<Reservation>& reservations, const SlurmJob& job, WallTime new_end,
                                   WallTime now);
// The same, for Slurm's MaxTRESMinsPerJob, which ends a job whatever its time limit is. We do not know which of the
// cluster's caps apply to the job, but one that it could pass within its own limit would not have let it start.
std::optional<Note> obstacle_among(const std::vector<TresCounts>& caps_in_minutes, const TresCounts& allocated,
                                   const LimitExtension& extension);

}  // namespace sjoule
