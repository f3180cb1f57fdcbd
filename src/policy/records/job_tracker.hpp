#pragma once

#include "core/model/partition.hpp"
#include "policy/decision/alerts.hpp"
#include "policy/records/judged_attempt.hpp"

namespace sjoule {

// The running jobs that some rule is for, with their alerts. It is updated from the store in each round.
class JobTracker {
public:
    using Key = StoreReader::AttemptKey;
    using Read = std::function<Result<>(const std::function<void(const StoreReader&)>&)>;

    // What must be committed together.
    struct Changes {
        std::vector<PolicyRecord> records;
        std::vector<std::pair<Key, AlertState>> alerts;
        std::vector<std::tuple<std::uint32_t, Contact, WallTime>> contacts;

        [[nodiscard]] bool empty() const { return records.empty() && alerts.empty() && contacts.empty(); }
        void close(const Key& key, AlertState state);
        void write(StoreWriter& store) const;
    };

    explicit JobTracker(std::chrono::seconds tick) : tick_{tick} {}

    // Starts to track new jobs and rules, and judges the readings that have come. No job has a clock afterwards.
    // It reads in many short transactions, since the store's log grows for as long as one is open.
    Result<> update_from_store(const Read& read, const Policy& policy, const Partitions& partitions, WallTime now,
                               Changes& changes);
    void forget_clocks();
    // Judges what the nodes have just said, and sets the clocks of the jobs for which all have. Others keep theirs.
    void update_from_nodes(const StoreReader& store, const std::vector<UsageUpdate>& answers, Changes& changes);

    [[nodiscard]] std::vector<TrackedJob*> jobs();
    static Key key_of(const SlurmJob& job) { return {job.identity.raw_id, job.submit}; }

private:
    TrackedJob* track(const SlurmJob& slurm, std::vector<PolicyRule> rules, WallTime now, Changes& changes);
    void forget_all_but(const std::set<Key>& running, Changes& changes);

    std::chrono::seconds tick_;
    std::map<Key, TrackedJob> jobs_;
    std::optional<std::multimap<Key, AlertState>> before_restart_;
};

}  // namespace sjoule
