#pragma once

#include "jobs/advice/job_shape.hpp"

namespace sjoule::rules {

enum class Resource : std::uint8_t { memory, time, cpus, gpus };

// What one job held and needed, as far as its summary tells.
JobShape shape_of(const JobSummary& job);

// Batch jobs for which one line may be offered. The line must be enough for each of them, and not only for those that
// asked for too much.
class JobSet {
public:
    void add(const JobSummary& job, const JobShape& shape);
    void count_over_asking(Resource resource) { ++over_asking_.at(index_of(resource)); }

    [[nodiscard]] std::int64_t completed_jobs() const { return completed_jobs_; }
    [[nodiscard]] std::int64_t over_asking(Resource resource) const { return over_asking_.at(index_of(resource)); }
    [[nodiscard]] bool is_sampled() const { return is_sampled_; }
    // The least that any completed job held, and the most that any job needed.
    [[nodiscard]] JobShape shape() const;
    // Empty unless it lowers the request of every completed job. `slowdown` allows for the user's other changes.
    [[nodiscard]] std::optional<Change> less_of(Resource resource, double slowdown = 1) const;

private:
    struct Use {
        Count bytes;
        Real seconds;
    };

    void add_completed(const JobShape& job);

    std::int64_t completed_jobs_ = 0;
    std::array<std::int64_t, 4> over_asking_{};
    JobShape completed_;
    bool are_alike_ = true;
    bool is_sampled_ = false;
    Use unfinished_;  // What the other jobs are known to need at least.
    Use running_;
};

}  // namespace sjoule::rules
