#pragma once

#include <deque>

#include "core/system/clock.hpp"
#include "slurm/commands/slurm.hpp"
#include "support/examples.hpp"

namespace sjoule::test {

// The hub's clocks. Slurm and the nodes go by true_time(), which a wrong date on the hub's host does not change.
class ManualClock final : public Clock {
public:
    [[nodiscard]] MonoTime mono() const override { return MonoTime{100h + elapsed}; }
    [[nodiscard]] WallTime wall() const override { return true_time() + date_error; }
    [[nodiscard]] WallTime true_time() const { return noon + elapsed; }

    std::chrono::seconds elapsed{};
    std::chrono::seconds date_error{};
};

// A controller and slurmdbd for one partition, "main", which always has room: a job starts when it is eligible.
class FakeSlurm final : public Slurm {
public:
    struct Job {
        SlurmJob record;
        std::chrono::seconds run_time;
    };
    struct Scancel {
        WallTime time;
        std::uint32_t uid = 0;
        std::vector<JobId> ids;
        std::string signal;
    };
    struct Period {
        WallTime since;
        WallTime until;
    };
    struct Modification {
        WallTime time;
        std::vector<EnergyEntry> entries;
    };

    explicit FakeSlurm(const ManualClock& clock) : clock_{clock} {}

    // A batch job for one node and one GPU. It is submitted now, unless a time is given.
    SlurmJob& submit(RawJobId raw_id, std::uint32_t uid, std::chrono::seconds run_time,
                     std::optional<WallTime> time = {});
    // The running attempt ends, and the next keeps its id. The controller forgets the first.
    SlurmJob& requeue(RawJobId raw_id);
    // Every attempt as it stands now, including those that have left the queue or are yet to be submitted.
    std::deque<Job>& jobs();
    // The latest attempt.
    SlurmJob& job(RawJobId raw_id);

    Result<std::vector<SlurmJob>> queue(Duration timeout) override;
    Result<std::vector<SlurmJob>> history(const std::vector<RawJobId>& raw_ids) override;
    Result<Coordinators> coordinators() override { return coordinators_by_login; }
    Result<AccountMembers> members(const std::set<std::string>&) override { return members_by_account; }
    Result<Partitions> partitions() override;
    Result<PartitionSizes> partition_sizes() override;
    Result<std::vector<Reservation>> reservations() override { return reserved; }
    Result<JobAllowance> allowance_of(const JobId& id) override;
    Result<std::vector<TresCounts>> caps_on_tres_minutes() override { return caps; }
    Result<> set_time_limit(const JobId& id, std::chrono::minutes limit) override;
    Result<NodePowers> node_powers() override {
        ++power_calls;
        return powers;
    }
    Result<AccountedHistory> accounting(WallTime since, WallTime until) override;
    Result<AccountedHistory> records_of(const std::vector<JobId>& ids) override;
    Result<EnergySupport> energy_support() override {
        ++support_calls;
        return support;
    }
    Result<> set_energy(const std::vector<EnergyEntry>& entries) override;
    std::vector<Text> signal(std::uint32_t uid, const std::vector<JobId>& ids, const std::string& signal) override;
    Result<> add_admin_comment(const SlurmJob& job, const std::string& text) override;
    Result<> set_start(const std::vector<std::uint32_t>& numbers, std::optional<WallTime> start,
                       Duration timeout) override;

    Result<std::vector<Reservation>> reserved;
    Result<Coordinators> coordinators_by_login;
    Result<AccountMembers> members_by_account;
    Result<NodePowers> powers;
    Result<std::vector<TresCounts>> caps;
    Result<EnergySupport> support = EnergySupport{"25.11.7", true, "", true};
    // In accounting, by raw id and time of submission.
    std::map<std::pair<RawJobId, WallTime>, std::int64_t> joules;
    bool squeue_fails = false;
    bool denies_changes = false;      // As it does when hub.user is no operator.
    bool scontrol_times_out = false;  // The change is made all the same.
    // sacct fails in this period. What happened meanwhile reaches slurmdbd five minutes after its end.
    Period slurmdbd_outage{};
    std::function<void()> before_squeue = [] {};
    std::function<void()> before_allowance = [] {};
    std::function<void()> before_comment = [] {};
    std::function<void()> before_scancel = [] {};

    int squeue_calls = 0;
    int power_calls = 0;
    int support_calls = 0;
    int record_calls = 0;
    std::vector<Modification> modifications;
    int scontrol_calls = 0;
    std::vector<Scancel> scancels;
    std::vector<Period> sacct_periods;

private:
    [[nodiscard]] bool is_slurmdbd_down() const;
    std::vector<SlurmJob> accounted_jobs();
    void add_record(AccountedHistory& history, const SlurmJob& row) const;

    const ManualClock& clock_;
    std::deque<Job> jobs_;
};

}  // namespace sjoule::test
