#pragma once

#include "jobs/merge/describe.hpp"
#include "jobs/timeline/load.hpp"
#include "store/queries/stored_attempts.hpp"

namespace sjoule {

// What the nodes of a job have just said of it.
struct LiveParts {
    std::set<std::string> answered;
    std::vector<UsageUpdate> updates;
};

// Lets merge_job() read what it needs to divide these attempts into phases. The store must outlive the context.
void offer_readings(MergeContext& context, const StoreReader& store, const std::vector<Attempt>& attempts);

// One job as a viewer may see it, from the store and its nodes together.
class JobQuery {
public:
    // With only some of its nodes, it can give nothing but their series.
    JobQuery(const StoreReader& store, const JobRequest& request, const Viewer& viewer, LiveParts live,
             NodeInterval nodes = {});

    [[nodiscard]] bool found() const { return !attempts_.empty(); }
    [[nodiscard]] Job job(const Site& site, WallTime now) const;
    // Empty if they would be too many to send at once.
    [[nodiscard]] std::optional<PageOfSeries> series(const NodePage& page) const;
    [[nodiscard]] JobGraph graph(const Site& site, WallTime now) const;
    // Empty unless it is running.
    [[nodiscard]] std::optional<JobLoad> load(const Site& site, WallTime now) const;

private:
    [[nodiscard]] std::vector<const NodeUsage*> parts() const;
    [[nodiscard]] std::vector<Series> series_of(const NodeUsage& part, WallTime since = {}) const;
    // Only phases and carbon need a job's whole series, and reading those takes longer the longer it has run.
    enum class Reads : std::uint8_t { whole_series, totals };
    [[nodiscard]] Job describe(const Site& site, WallTime now, std::vector<NodeSeries> series,
                               Reads reads = Reads::whole_series) const;

    const StoreReader& store_;
    JobRequest request_;
    NodeInterval nodes_;
    std::set<std::string> answered_;
    std::map<PartName, std::vector<Series>> unsent_series_;
    StoredAttempts stored_;
    std::vector<Attempt> attempts_;
};

}  // namespace sjoule
