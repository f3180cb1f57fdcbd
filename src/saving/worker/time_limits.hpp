#pragma once

#include "core/system/clock.hpp"
#include "saving/decision/permits.hpp"
#include "slurm/commands/slurm.hpp"
#include "store/database/write_queue.hpp"

namespace sjoule {

// Extends the time limits of jobs that are to be slowed, and takes an extension back from a job that is requeued.
class TimeLimits {
public:
    struct Room {
        bool is_made = false;  // The queue shows that the job has the time.
        std::optional<Note> obstacle{};
        Duration extension{};
    };

    TimeLimits(WriteQueue& writer, const Clock& clock) : writer_{writer}, clock_{clock} {}

    // With each fresh look at the queue, before the calls below. False if the store cannot be read.
    bool begin_round(const std::vector<const SlurmJob*>& queue, Slurm& slurm);
    // It changes nothing.
    std::optional<Note> obstacle_of(const SlurmJob& job, double allowed_slowdown, Slurm& slurm);
    // For a job with no obstacle. An extension counts only once a later look at the queue shows it.
    Room make_room(const SlurmJob& job, double allowed_slowdown, Slurm& slurm);

    [[nodiscard]] const std::string& fault() const { return fault_.current(); }

private:
    using Attempt = StoreReader::AttemptKey;

    // Empty if the job has no limit, or has the extension already.
    [[nodiscard]] std::optional<LimitExtension> needed_by(const SlurmJob& job, double allowed_slowdown) const;
    Result<std::optional<Note>> obstacle_of_caps(const SlurmJob& job, const LimitExtension& extension, Slurm& slurm);
    [[nodiscard]] bool may_call() const;

    WriteQueue& writer_;
    const Clock& clock_;
    std::optional<std::map<RawJobId, LimitExtension>> extensions_;
    // Slurm is asked about each attempt only once.
    std::map<Attempt, std::optional<Note>> verdicts_;
    std::optional<Result<std::vector<Reservation>>> reservations_;  // Of this round.
    Result<std::vector<TresCounts>> caps_;
    MonoTime caps_lapse_;
    MonoTime give_up_;
    FaultLog fault_;
};

}  // namespace sjoule
