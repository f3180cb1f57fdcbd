#pragma once

#include <semaphore>

#include "api/server/http_error.hpp"
#include "api/server/job_pages.hpp"
#include "core/model/finding.hpp"
#include "health/node_finding.hpp"
#include "jobs/merge/job_source.hpp"
#include "link/server/agents.hpp"
#include "store/queries/running_jobs.hpp"
#include "store/queries/running_summaries.hpp"
#include "store/upkeep/eraser.hpp"
#include "store/upkeep/store_checker.hpp"

namespace sjoule {

class ActiveBudgets;

// What the hub's other threads have learned.
struct SlurmKnowledge {
    std::function<std::set<std::string>(const std::string& login)> accounts_coordinated_by;
    std::function<Findings()> health;
    std::function<Site()> site;
    // This one asks Slurm now.
    Eraser::AskQueue queue = [] { return fail("this hub has no Slurm"); };
    const ActiveBudgets* budgets = nullptr;
};

// Answers from the store and the nodes, as far as a viewer may know them, for the API, the portal and the metrics
// alike. It is called from many threads, each of which borrows a connection to the store.
class QueryService {
public:
    QueryService(const Settings& settings, Agents& agents, WriteQueue& writer, SlurmKnowledge slurm);

    [[nodiscard]] Viewer viewer_of(std::uint32_t uid) const;
    // As it was last found. It names no job.
    Findings health() { return health_for({}); }
    // For `sjoule doctor`. An admin's call has the store checked again, and is told which jobs are damaged.
    Findings examine(const Viewer& viewer);
    // Those whose agents are connected now.
    HttpResult<std::vector<std::string>> connected_nodes();
    [[nodiscard]] Site site() const { return slurm_.site(); }
    [[nodiscard]] const ActiveBudgets& budgets() const;

    HttpResult<Job> job(const JobRequest& request, const Viewer& viewer);
    HttpResult<JobGraph> graph(const JobRequest& request, const Viewer& viewer);
    HttpResult<PageOfSeries> series(const JobRequest& request, const Viewer& viewer, const NodePage& page);
    HttpResult<PageOfLoads> loads(const LoadQuery& query, const Viewer& viewer);

    // In the order of their names.
    HttpResult<std::vector<NodeLedger>> ledgers(WallTime since, WallTime until);
    // Over the last batch or two.
    HttpResult<std::vector<NodeLedger>> latest_ledgers();

    // The present findings of all sick nodes, in the order of their names. They are for admins alone: anyone else may
    // see only what count_by_fault() makes of them.
    HttpResult<NodeFindings> node_findings();

    // Up to then, every node that is well has sent its ledger.
    [[nodiscard]] WallTime settled_until() const;

    // For a question about many jobs, which must itself check what the viewer may see.
    using Scan = std::function<void(const JobSource&, const StoreReader&)>;
    HttpResult<void> scan(const Scan& read);
    // For the hub's own work, which waits for no question about many jobs.
    Result<> read(const std::function<void(const StoreReader&)>& work);

    JobPages& pages() { return pages_; }
    Eraser& eraser() { return eraser_; }

private:
    using Semaphore = std::counting_semaphore<>;
    using Read = std::function<void(const StoreReader&)>;

    Finding judge_agents();
    Findings health_for(const Viewer& viewer);
    template <class T>
    HttpResult<T> about_job(const JobRequest& request, const Viewer& viewer, Semaphore& slots,
                            const std::function<T(const JobQuery&)>& read, const NodePage& page = {});
    // Each kind of read has slots of its own, so that none waits for another kind.
    HttpResult<void> from_store(const Read& read, Semaphore& slots);
    HttpResult<void> from_store(const Read& read) { return from_store(read, lookups_); }
    HttpResult<std::vector<NodeLedger>> ledgers(WallTime since, WallTime until, Semaphore& slots);

    const Settings& settings_;
    Agents& agents_;
    WriteQueue& writer_;
    SlurmKnowledge slurm_;
    Semaphore scans_{4};
    Semaphore drawings_{2};
    Semaphore lookups_{8};
    Semaphore endings_{8};  // For the reports at jobs' ends.
    Semaphore own_reads_{16};
    std::mutex mutex_;
    std::vector<Store> idle_readers_;
    JobPages pages_;
    Eraser eraser_;
    StoreChecker checker_;
    RunningSummaries running_;
};

// Each running job, with its figures as of its last batch.
void scan_running(const JobSource& source, const VisitSummary& visit);

}  // namespace sjoule
