#pragma once

#include "service/merge.hpp"
#include "store/store.hpp"

namespace sjoule {

// What the nodes of a job have just said of it.
struct LiveParts {
    std::set<std::string> answered;
    std::vector<UsageUpdate> updates;
};

// One job as a viewer may see it, from the store and its nodes together.
class JobQuery {
public:
    JobQuery(const StoreReader& store, const JobRequest& request, const Viewer& viewer, LiveParts live);

    [[nodiscard]] bool found() const { return !attempts_.empty(); }
    [[nodiscard]] Job job(const std::string& cluster, WallTime now) const;
    // Empty if they would be too many to send at once.
    [[nodiscard]] std::optional<std::vector<NodeSeries>> series() const;

private:
    const StoreReader& store_;
    JobRequest request_;
    LiveParts live_;
    std::vector<Attempt> attempts_;
};

}  // namespace sjoule
