#pragma once

#include "core/model/slurm_job.hpp"
#include "policy/decision/rules.hpp"

namespace sjoule {

// The names are stored.
enum class PolicyAction : std::uint8_t { warn, clear, signal, cancel, would_cancel, failed, exempt, pause, resume };

constexpr std::array<std::string_view, 9> policy_action_names{"warn",   "clear",  "signal", "cancel", "would_cancel",
                                                              "failed", "exempt", "pause",  "resume"};

// One row of the policy's log.
struct PolicyRecord {
    WallTime time;
    PolicyAction action = PolicyAction::warn;
    Text job{};
    Count raw_id{};
    std::optional<WallTime> submit{};  // With the raw id, it names the attempt.
    Count uid{};
    Text user{};
    Text account{};
    Text rule{};
    std::optional<PolicyMode> mode{};
    Real measured{};
    Real threshold{};
    Text unit{};
    Text evidence{};                  // What was measured, or what an admin said, in sentences.
    Text outcome{};                   // What follows from it.
    std::optional<WallTime> until{};  // The end of the grace, or of the exemption.
    Text by{};                        // The admin, if no rule decided it.

    void name_job(const SlurmJob& slurm);
};

inline void PolicyRecord::name_job(const SlurmJob& slurm) {
    job = to_string(id_of(slurm));
    raw_id = slurm.identity.raw_id;
    submit = slurm.submit;
    uid = slurm.identity.uid;
    user = slurm.identity.user;
    if (!slurm.identity.account.empty()) account = slurm.identity.account;
}

}  // namespace sjoule
