#include "store/queries/job_query.hpp"

#include <algorithm>

#include "core/model/hostlist.hpp"
#include "core/model/notes.hpp"
#include "core/model/ranges.hpp"
#include "policy/records/judged_attempt.hpp"
#include "store/database/damaged_jobs.hpp"
#include "store/queries/stored_carbon.hpp"

namespace sjoule {

namespace {

std::set<JobKey> keys_for(const StoreReader& store, const JobRequest& request, const LiveParts& live) {
    std::set<JobKey> keys = store.accounted_keys(request.id);
    for (const RawJobId raw_id : store.raw_ids(request)) keys.insert(raw_id);
    for (const UsageUpdate& update : live.updates) keys.insert(update.usage.identity.raw_id);
    return keys;
}

std::map<PartName, std::vector<Series>> take_unsent_series(LiveParts& live) {
    std::map<PartName, std::vector<Series>> all;
    for (UsageUpdate& update : live.updates) {
        if (!update.series.empty()) all[part_name(update.usage)] = std::move(update.series);
    }
    return all;
}

StoredAttempts attempts_with(LiveParts& live, const StoreReader& store, const JobRequest& request,
                             const NodeInterval& nodes) {
    const std::set<JobKey> keys = keys_for(store, request, live);
    return {store, keys, to_vector(live.updates, [](UsageUpdate& update) { return std::move(update.usage); }), nodes};
}

bool was_too_large_to_ask(const Job& job) {
    const auto is_late = [](const MissingNode& node) { return node.reason == notes::no_answer; };
    return job.nodes.size() > most_parts_with_series && std::ranges::any_of(job.missing, is_late);
}

std::optional<Note> note_on_aged_series(const SeriesHorizons& horizons, const std::vector<const NodeUsage*>& parts) {
    const auto began_before = [&](WallTime time) {
        return std::ranges::any_of(parts, [&](const NodeUsage* part) { return part->first_seen < time; });
    };
    if (began_before(horizons.dropped_until)) return notes::readings_dropped();
    if (began_before(horizons.thinned_until)) return notes::readings_thinned();
    return std::nullopt;
}

}  // namespace

void offer_readings(MergeContext& context, const StoreReader& store, const std::vector<Attempt>& attempts) {
    Duration node_time{};
    for (const Attempt& attempt : attempts) {
        for (const NodeUsage& part : attempt.parts) node_time += cost_of_reading(part);
    }
    if (node_time <= most_node_time) context.series_of = [&store](const NodeUsage& part) { return store.series(part); };
    context.quarters_of = [&store](const NodeUsage& part) { return store.quarters(part); };
}

JobQuery::JobQuery(const StoreReader& store, const JobRequest& request, const Viewer& viewer, LiveParts live,
                   NodeInterval nodes)
    : store_{store},
      request_{request},
      nodes_{std::move(nodes)},
      answered_{std::move(live.answered)},
      unsent_series_{take_unsent_series(live)},
      stored_{attempts_with(live, store, request, nodes_)},
      attempts_{select_attempts(std::move(stored_.attempts), request, viewer)} {}

std::vector<const NodeUsage*> JobQuery::parts() const {
    std::vector<const NodeUsage*> all;
    for (const Attempt& attempt : attempts_) {
        for (const NodeUsage& part : attempt.parts) all.push_back(&part);
    }
    return all;
}

std::vector<Series> JobQuery::series_of(const NodeUsage& part, WallTime since) const {
    std::vector<Series> all = store_.series(part, since);
    if (const auto unsent = unsent_series_.find(part_name(part)); unsent != unsent_series_.end()) {
        for (const Series& series : unsent->second) append_series(all, series);
    }
    // Points may have been sent of a GPU that then proved not to be the job's.
    std::erase_if(all, [&](const Series& series) {
        return is_of_gpu(series.metric) && part.gpu_count > 0 &&
               std::ranges::none_of(part.gpus, [&](const GpuUsage& gpu) {
                   return series.device == gpu.uuid || series.device == gpu.meter;
               });
    });
    return all;
}

std::optional<PageOfSeries> JobQuery::series(const NodePage& page) const {
    std::vector<const NodeUsage*> wanted = parts();
    const NodeInterval range{page.after, nodes_.last};
    std::erase_if(wanted, [&](auto* part) { return !range.contains(part->node); });
    std::stable_sort(wanted.begin(), wanted.end(), [](auto* a, auto* b) { return host_order(a->node, b->node); });

    PageOfSeries found{{}, nodes_.last};
    Duration node_time{};
    std::size_t nodes = 0;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        node_time += cost_of_reading(*wanted[i]);
        if (i > 0 && wanted[i]->node == wanted[i - 1]->node) continue;
        if (page.most == 0 && node_time > most_node_time) return std::nullopt;
        if (page.most > 0 && nodes > 0 && (nodes == page.most || node_time > most_node_time)) {
            found.next = wanted[i - 1]->node;
            wanted.resize(i);
        }
        ++nodes;
    }
    for (const NodeUsage* part : wanted) {
        for (Series& series : series_of(*part)) found.series.push_back({part->node, std::move(series)});
    }
    return found;
}

Job JobQuery::job(const Site& site, WallTime now) const {
    const bool has_few_parts = parts().size() <= most_parts_with_series;
    return describe(site, now, (has_few_parts ? series({}) : std::nullopt).value_or(PageOfSeries{}).series);
}

JobGraph JobQuery::graph(const Site& site, WallTime now) const {
    const auto read = [&](const HeldNode& node) {
        std::vector<Series> all = series_of(*node.parts.front());
        for (std::size_t i = 1; i < node.parts.size(); ++i) {
            for (const Series& series : series_of(*node.parts[i])) append_series(all, series);
        }
        return all;
    };
    JobGraph graph{job(site, now), {}};
    const std::vector<HeldNode> nodes = held_nodes(parts(), graph.job);
    Duration node_time{};
    for (const HeldNode& node : nodes) node_time += node.until - node.from;
    // One drawing must not keep all others waiting for minutes.
    if (node_time > 50'000h) {
        graph.job.notes.push_back(notes::too_large_to_draw());
    } else {
        graph.timeline = timeline_of(graph.job, nodes, read, site.settings.site.gpu_threshold_watts);
    }
    for (const Attempt& attempt : attempts_) mark_damage(graph.job, damage_to(store_, attempt));
    return graph;
}

std::optional<JobLoad> JobQuery::load(const Site& site, WallTime now) const {
    const Job job = describe(site, now, {}, Reads::totals);
    if (!job.start || job.end || is_final(job.state)) return std::nullopt;
    const std::chrono::seconds interval = site.settings.sampling.interval;
    const auto read = [&](const HeldNode& node) {
        return series_of(*node.parts.back(),
                         node.until - 3 * interval - std::chrono::ceil<std::chrono::seconds>(load_window));
    };
    return load_of(job, held_nodes(parts(), job), {answered_, read, interval}, site.settings.site.gpu_threshold_watts);
}

Job JobQuery::describe(const Site& site, WallTime now, std::vector<NodeSeries> series, Reads reads) const {
    MergeContext context;
    context.cluster = site.settings.slurm.cluster;
    context.now = now;
    context.ending = request_.ending;
    context.components = request_.components;
    context.answered = answered_;
    context.series = std::move(series);
    if (reads == Reads::whole_series) offer_readings(context, store_, attempts_);
    // At a job's end, its last points are not in the store yet.
    if (context.series_of) context.series_of = [this](const NodeUsage& part) { return series_of(part); };
    Job job = describe_job(attempts_, context, site);
    if (reads == Reads::whole_series) {
        job.carbon = stored_carbon(store_, to_vector(attempts_, pointer_to), job, site.settings,
                                   [this](const NodeUsage& part) { return series_of(part); });
    }
    job.policy = policy_notices(store_, attempts_, job.end.has_value());
    for (const Attempt& attempt : attempts_) mark_damage(job, damage_to(store_, attempt));
    if (auto note = note_on_aged_series(store_.series_horizons(), parts())) job.notes.push_back(std::move(*note));
    if (request_.ending && was_too_large_to_ask(job))
        job.notes.push_back(notes::too_large_to_ask(id_text(job).value_or("")));
    const bool by_number = request_.id.kind == JobId::Kind::plain && !request_.ending;
    if (const auto task = by_number ? store_.any_task_of(request_.id.number) : std::nullopt) {
        job.notes.insert(job.notes.begin(), array_note(*task));
    }
    return job;
}

}  // namespace sjoule
