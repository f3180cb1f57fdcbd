#include "carbon/planner/backfill.hpp"

namespace sjoule {

// Slurm's default bf_max_job_test.
constexpr int most_jobs_tried = 500;

BackfillCluster::BackfillCluster(const std::vector<TraceJob>& jobs, std::int64_t size,
                                 const std::optional<PowerDown>& power_down)
    : jobs_{jobs}, free_{size}, starts_(jobs.size()) {
    if (power_down) nodes_.emplace(size, *power_down, jobs.front().submit);
}

void BackfillCluster::run_until(WallTime time) {
    while (!ends_.empty() && ends_.begin()->first <= time) {
        const WallTime now = ends_.begin()->first;
        while (!ends_.empty() && ends_.begin()->first == now) {
            const std::size_t job = ends_.extract(ends_.begin()).value().second;
            limits_.erase({starts_[job] + jobs_[job].limit, job});
            free_ += jobs_[job].size;
            if (nodes_) nodes_->release(job, now);
            ended_.push_back(job);
        }
        schedule(now);
    }
}

void BackfillCluster::make_eligible(std::size_t job, WallTime time) {
    run_until(time);
    queue_.push_back(job);
    if (jobs_[job].size <= free_) schedule(time);
}

std::list<std::size_t>::iterator BackfillCluster::start(std::list<std::size_t>::iterator job, WallTime now) {
    const WallTime ready = starts_[*job] = nodes_ ? nodes_->allocate(*job, jobs_[*job].size, now) : now;
    free_ -= jobs_[*job].size;
    ends_.emplace(ready + jobs_[*job].run, *job);
    limits_.emplace(ready + jobs_[*job].limit, *job);
    return queue_.erase(job);
}

void BackfillCluster::schedule(WallTime now) {
    while (!queue_.empty() && jobs_[queue_.front()].size <= free_) start(queue_.begin(), now);
    if (queue_.empty() || free_ == 0) return;

    WallTime promised = now;
    std::int64_t spare = free_ - jobs_[queue_.front()].size;
    for (auto limit = limits_.begin(); limit != limits_.end() && (spare < 0 || limit->first == promised); ++limit) {
        promised = limit->first;
        spare += jobs_[limit->second].size;
    }
    auto next = std::next(queue_.begin());
    for (int tried = 0; next != queue_.end() && free_ > 0 && tried < most_jobs_tried; ++tried) {
        const TraceJob& job = jobs_[*next];
        const bool ends_in_time = now + job.limit <= promised;
        if (job.size > free_ || (!ends_in_time && job.size > spare)) {
            ++next;
            continue;
        }
        if (!ends_in_time) spare -= job.size;
        next = start(next, now);
    }
}

}  // namespace sjoule
