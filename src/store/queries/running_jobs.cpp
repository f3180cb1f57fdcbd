#include "store/queries/running_jobs.hpp"

namespace sjoule {

std::vector<JobRequest> jobs_on_page(const StoreReader& store, const LoadQuery& query, const Viewer& viewer,
                                     std::set<RawJobId> running, Text& next) {
    const bool one_part = query.id && query.id->kind != JobId::Kind::plain;
    const auto number = query.id ? std::optional{query.id->number} : std::nullopt;
    running.merge(one_part ? store.raw_ids({*query.id, {}, {}, false}) : store.running_jobs(number, viewer.uid));
    std::vector<JobRequest> jobs;
    RawJobId last = 0;
    while (!running.empty() && !next) {
        const RawJobId raw_id = running.extract(running.begin()).value();
        const JobId id = one_part && query.id->kind == JobId::Kind::component ? *query.id : JobId{raw_id};
        const auto components = store.raw_ids({id, {}, {}, false});
        for (const RawJobId component : components) running.erase(component);
        if (raw_id <= query.after) continue;
        if (jobs.size() == query.most) {
            next = std::to_string(last);
        } else {
            jobs.push_back({id, {}, {components.begin(), components.end()}, false});
        }
        last = raw_id;
    }
    return jobs;
}

LiveParts parts_of(const LiveParts& all, const JobRequest& request) {
    LiveParts own;
    for (const UsageUpdate& update : all.updates) {
        if (!request.names(update.usage.identity)) continue;
        own.answered.insert(update.usage.node);
        own.updates.push_back(update);
    }
    return own;
}

}  // namespace sjoule
