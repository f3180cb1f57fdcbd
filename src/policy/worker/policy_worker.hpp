#pragma once

#include "core/model/time_zone.hpp"
#include "core/system/clock.hpp"
#include "core/system/worker.hpp"
#include "policy/decision/emails.hpp"
#include "policy/records/active_policy.hpp"
#include "policy/records/job_tracker.hpp"
#include "slurm/commands/slurm.hpp"
#include "store/database/write_queue.hpp"
#include "store/queries/job_query.hpp"

namespace sjoule {

// What the policy needs from the rest of the hub, and how it reaches people. policy/worker/notifications.hpp describes
// the last two.
struct PolicyServices {
    std::function<Partitions()> partitions;
    std::function<Result<>(const std::function<void(const StoreReader&)>&)> read_store;
    std::function<LiveParts(const std::vector<RawJobId>&, Duration timeout)> ask_nodes;
    std::function<Result<>(const MailSettings&, const std::string& recipient, const Email&, bool may_be_address)>
        send_email;
    std::function<Result<>(const MailSettings&, const std::string& cluster, const std::vector<PolicyRecord>&)>
        call_webhook;
};

// Applies the policy to the running jobs. It only carries out what policy/decision/alerts.hpp decides.
class PolicyWorker final : public Worker {
public:
    PolicyWorker(const Settings& settings, ActivePolicy& rules, WriteQueue& writer, Slurm& slurm, const Clock& clock,
                 PolicyServices services);

    Duration serve(unsigned round) override;
    void abandon() override { slurm_.abandon(); }

private:
    static constexpr Duration squeue_timeout = 60s;

    // A job that is to be signalled or cancelled.
    struct Target {
        Decision decision;
        const SlurmJob* in_queue = nullptr;
        PolicyRecord record{};
        Text refusal{};
    };

    // One user's email, and what is to be recorded once sendmail has taken it.
    struct Digest {
        std::uint32_t uid = 0;
        std::string login;
        std::function<Email()> write;
        std::function<void()> note_sent;
    };

    Result<> run_round(unsigned round);
    void time_next_round(const TrackedJob& job);
    bool readings_are_fresh(const std::vector<Decision>& decisions, bool is_timed);
    void record_other_decisions(const std::vector<Decision>& decisions, const std::vector<SlurmJob>& queue);
    // It asks first about the jobs whose earlier decisions wait for the queue. A job that it has not reached by the
    // deadline gets no clock, and so waits for the next round.
    Result<Decisions> query_nodes(const std::vector<Decision>& earlier, MonoTime deadline);
    Result<> read_store(const std::function<void(const StoreReader&)>& work);
    Result<> commit();
    void note(const Decision& decision, const PolicyRecord& record);
    Result<> warn(const std::vector<Decision>& decisions);
    Result<> notify_owners();
    Result<> send(std::vector<Digest> digests, const std::string& consequence);
    Result<> stop_jobs(const std::vector<Decision>& decisions, const std::vector<SlurmJob>& queue, MonoTime queue_time);
    void add_comments(std::vector<Target>& targets, MonoTime deadline);
    Result<> record_stops(std::vector<Target>& targets);
    Result<> verify_stops(const std::vector<Target>& targets, MonoTime queue_time);
    void notify_admins();
    [[nodiscard]] WallTime steady_now() const;

    const Settings& settings_;
    ActivePolicy& rules_;
    WriteQueue& writer_;
    Slurm& slurm_;
    const Clock& clock_;
    PolicyServices services_;
    TimeZone zone_;

    Policy policy_;
    JobTracker tracker_;
    ThrottleState throttle_;
    JobTracker::Changes unsaved_;
    // The wall clock as it stood at the start, which setting the date does not move.
    std::optional<std::chrono::milliseconds> steady_less_mono_;
    std::map<std::uint32_t, MonoTime> next_try_;
    MonoTime next_look_;
    // How much later than this round the next should begin, to hear some job's nodes just after their next reading.
    std::optional<Duration> next_reading_in_;
    MonoTime next_try_for_admins_;
    std::vector<PolicyRecord> for_webhook_;
    Names faults_;
};

}  // namespace sjoule
