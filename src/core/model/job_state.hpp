#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sjoule {

// Slurm's state of a job or a step. A later Slurm may have a state that we do not know, so its name is kept too.
class JobState {
public:
    enum Kind : std::uint8_t {
        completed,
        cancelled,
        failed,
        timeout,
        running,
        pending,
        out_of_memory,
        node_fail,
        preempted,
        requeued,
        resizing,
        boot_fail,
        deadline,
        revoked,
        special_exit,
        suspended,
        completing,
        configuring,
        stage_out,
        stopped,
        signaling,
        requeue_hold,
        requeue_fed,
        resv_del_hold,
        expediting,
        other
    };

    static constexpr std::array<std::string_view, static_cast<std::size_t>(other)> names{
        "COMPLETED",    "CANCELLED",   "FAILED",        "TIMEOUT",     "RUNNING",   "PENDING",  "OUT_OF_MEMORY",
        "NODE_FAIL",    "PREEMPTED",   "REQUEUED",      "RESIZING",    "BOOT_FAIL", "DEADLINE", "REVOKED",
        "SPECIAL_EXIT", "SUSPENDED",   "COMPLETING",    "CONFIGURING", "STAGE_OUT", "STOPPED",  "SIGNALING",
        "REQUEUE_HOLD", "REQUEUE_FED", "RESV_DEL_HOLD", "EXPEDITING"};
    static_assert(!names.back().empty(), "Each state needs a name.");

    JobState(Kind kind = pending) : kind_{kind} {}
    // The result is unknown only for an empty name.
    static std::optional<JobState> parse(std::string_view name);

    [[nodiscard]] Kind kind() const { return kind_; }
    [[nodiscard]] std::string_view name() const {
        return kind_ == other ? other_name_ : names.at(static_cast<std::size_t>(kind_));
    }
    bool operator==(const JobState&) const = default;
    bool operator==(Kind kind) const { return kind_ == kind; }

private:
    Kind kind_;
    std::string other_name_;
};

inline std::string to_string(const JobState& state) { return std::string{state.name()}; }

bool is_one_of(const std::optional<JobState>& state, std::same_as<JobState::Kind> auto... kinds) {
    return state && ((*state == kinds) || ...);
}

// Slurm has given its verdict on the attempt.
inline bool is_final(const std::optional<JobState>& state) {
    return is_one_of(state, JobState::completed, JobState::cancelled, JobState::failed, JobState::timeout,
                     JobState::node_fail, JobState::preempted, JobState::boot_fail, JobState::deadline,
                     JobState::out_of_memory, JobState::requeued, JobState::revoked);
}

// The attempt ended before its work was done, and no person or scheduler chose that.
inline bool is_failure(const std::optional<JobState>& state) {
    return is_one_of(state, JobState::failed, JobState::timeout, JobState::out_of_memory, JobState::node_fail,
                     JobState::boot_fail, JobState::deadline);
}

inline bool is_running_or_suspended(const std::optional<JobState>& state) {
    return is_one_of(state, JobState::running, JobState::suspended);
}

// What was seen of the end of a job's or a step's processes.
struct Outcome {
    // `partly_seen` means that a node stopped reporting before the end. It is not a failure.
    enum Kind : std::uint8_t { exited, signalled, out_of_memory, partly_seen };

    Kind kind = exited;
    int number = 0;  // The exit status or the signal.

    // Reads what to_string() writes.
    static std::optional<Outcome> parse(std::string_view text);
    bool operator==(const Outcome&) const = default;
    bool operator==(Kind other) const { return kind == other; }
};

constexpr Outcome success{Outcome::exited, 0};

// For example "exit 3", "killed by signal 15" or "out of memory".
std::string to_string(const Outcome& outcome);

}  // namespace sjoule
