#pragma once

#include <map>

#include "slurm/sacct/records.hpp"

namespace sjoule::sacct {

// Keeps each attempt at a job once, however many dumps repeat it.
class Attempts {
public:
    using Jobs = decltype(AccountedHistory::jobs);

    explicit Attempts(Jobs& jobs) : jobs_{jobs}, heads_(1024, none) {}

    // Takes in the last of the jobs, and removes it if it repeats another. Gives the place of the one that stays.
    std::uint32_t admit_last(JobNotes notes);

    struct Owner {
        std::optional<std::uint32_t> place;
        bool job_is_listed = false;
    };

    // The attempt to which a step that began then belongs.
    [[nodiscard]] Owner owner_of(const JobId& id, Word cluster, Packed<std::uint32_t> start) const;

    [[nodiscard]] JobNotes notes(std::size_t place) const { return entries_[place].notes; }

    // Removes the waiting tasks of arrays that a later dump shows to have moved on. Nothing else may follow this.
    void close();

private:
    static constexpr std::uint32_t none = 0xffffffff;

    // A hash table's chains, which hold the latest attempt of each job.
    struct Entry {
        std::uint32_t hash = 0;
        std::uint32_t next = none;
        JobNotes notes;
        bool latest = true;
    };

    // The hash, and what tells attempts apart.
    using EarlierKey = std::pair<std::uint32_t, std::uint32_t>;

    [[nodiscard]] std::uint32_t find_latest(std::uint32_t hash, const AccountedJob& job) const;
    [[nodiscard]] std::uint32_t find_repeated(std::uint32_t latest, const AccountedJob& job, JobNotes notes) const;
    void unlink(std::uint32_t place);
    void link(std::uint32_t place);
    void drop_stale_ranges();

    Jobs& jobs_;
    std::vector<std::uint32_t> heads_;
    std::vector<Entry> entries_;
    std::multimap<EarlierKey, std::uint32_t> earlier_;
    bool has_waiting_ranges_ = false;
};

bool holds_moment(const AccountedJob& job, Packed<std::uint32_t> moment);

// An unknown cluster may be any.
inline bool same_cluster(Word a, Word b) { return a.identity() == b.identity() || a.empty() || b.empty(); }

}  // namespace sjoule::sacct
