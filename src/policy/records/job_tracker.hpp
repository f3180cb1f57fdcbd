#pragma once

#include "core/model/partition.hpp"
#include "policy/decision/alerts.hpp"
#include "store/database/store.hpp"

namespace sjoule {

// The running jobs that some rule is for, with their alerts. It is updated from the store in each round.
class JobTracker {
public:
    using Key = StoreReader::AttemptKey;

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
    void update_from_store(const StoreReader& store, const Policy& policy, const Partitions& partitions, WallTime now,
                           Changes& changes);
    // Judges what the nodes have just said, and sets the clocks of the jobs for which all have.
    void update_from_nodes(const StoreReader& store, const std::vector<UsageUpdate>& answers, Changes& changes);

    [[nodiscard]] std::vector<TrackedJob*> jobs();
    static Key key_of(const SlurmJob& job) { return {job.identity.raw_id, job.submit}; }

private:
    TrackedJob* track(const SlurmJob& slurm, std::vector<PolicyRule> rules, WallTime now, Changes& changes);

    std::chrono::seconds tick_;
    std::map<Key, TrackedJob> jobs_;
    std::optional<std::multimap<Key, AlertState>> before_restart_;
};

}  // namespace sjoule
