#include <algorithm>

#include "api/server/portal.hpp"
#include "core/system/clock.hpp"
#include "jobs/merge/answers.hpp"
#include "jobs/timeline/timeline.hpp"
#include "output/html/now_parts.hpp"

// The pages about the present, and the readings under /now/ with which now.js refreshes a part of a page.
namespace sjoule {
namespace {

constexpr std::size_t most_wasters_shown = 10;
constexpr std::size_t most_loads_in_a_reading = 20;

// From the nodes' last batches. So no node is asked, and a stuck one delays nothing.
void add_stored_loads(ClusterNow& view, const StoreReader& store, const RequestContext& request) {
    LiveParts heard;
    for (const NodeLedger& node : view.lately) {
        if (node.heard > Duration{}) heard.answered.insert(node.node);
    }
    const Site site = request.hub.queries.site();
    for (const JobRow& row : view.wasting) {
        const auto id = parse_job_id(row.id);
        if (!id) continue;
        const JobQuery job{store, {*id, {}, {}, false}, request.viewer, heard};
        if (auto load = job.found() ? job.load(site, request.visit.now) : std::nullopt)
            view.loads.emplace(row.id, std::move(*load));
    }
}

HttpResult<ClusterNow> cluster_now(const RequestContext& request) {
    QueryService& queries = request.hub.queries;
    ClusterNow view;
    const WallTime since = queries.settled_until() - request.hub.settings.sampling.batch;
    view.span = std::chrono::round<std::chrono::seconds>(wall_now() - since);
    const auto gather = [&](const JobSource& source, const StoreReader& store) {
        JobListing running{JobOrder::waste, most_wasters_shown, false};
        scan_running(source, [&](const JobSummary& job) {
            running.add(job);
            view.running.add(job);
        });
        view.wasting = std::move(running).finish().rows;
        std::erase_if(view.wasting, [](const JobRow& row) { return row.wasted_joules.value_or(0) < 1; });
        add_stored_loads(view, store, request);
    };
    return queries.latest_ledgers()
        .and_then([&](std::vector<NodeLedger> lately) {
            view.lately = std::move(lately);
            return queries.scan(gather);
        })
        .and_then([&] { return queries.node_findings(); })
        .map([&](const NodeFindings& findings) {
            std::set<std::string_view> sick;
            for (const NodeFinding& finding : findings) sick.insert(finding.node);
            view.sick_nodes = std::ssize(sick);
            return std::move(view);
        });
}

std::optional<JobLoad> load_of_one(const RequestContext& request, const JobId& id) {
    auto loads = request.hub.queries.loads({id, 0, 1}, request.viewer);
    if (!loads || loads->jobs.empty() || loads->jobs.front().job.id != id) return std::nullopt;
    return std::move(loads->jobs.front());
}

}  // namespace

HttpResult<HttpReply> view_cluster(const RequestContext& request) {
    const Visit& visit = request.visit;
    QueryService& queries = request.hub.queries;
    ClusterView view;
    const auto gather = [&](const JobSource& source, const StoreReader& store) {
        view.day = timeline_of(store.cluster_quarters(quarter_of(visit.now - 24h), queries.settled_until()));
        HistoryQuery today;
        today.filter.period.since = visit.now - 24h;
        today.order = JobOrder::waste;
        today.most_jobs = most_wasters_shown;
        view.wasting_today = list_jobs(source, today, request.viewer);
    };
    return only_arguments(visit, {"page"})
        .and_then([&] { return page_number(visit); })
        .map([&](std::size_t page) { view.page = page; })
        .and_then([&] { return queries.scan(gather); })
        .and_then([&] { return cluster_now(request); })
        .and_then([&](ClusterNow now) {
            view.now = std::move(now);
            return queries.ledgers(visit.now - 24h, visit.now);
        })
        .map([&](std::vector<NodeLedger> ledgers) {
            view.ledgers = std::move(ledgers);
            return page_reply(cluster_page(visit, view));
        });
}

HttpResult<HttpReply> view_policy(const RequestContext& request) {
    if (auto known = only_arguments(request.visit, {"after"}); !known) return tl::unexpected{known.error()};
    HttpRequest question{"", {{"limit", "50"}}};
    if (const auto after = request.http.argument("after")) question.query["after"] = *after;
    return request.hub.policy.status().and_then([&](const PolicyStatus& status) {
        return request.hub.policy.log(question, request.viewer).map([&](const PolicyLogPage& log) {
            return page_reply(policy_page(request.visit, status, log));
        });
    });
}

HttpResult<HttpReply> view_cluster_now(const RequestContext& request) {
    return cluster_now(request).map(
        [&](const ClusterNow& view) { return page_reply(cluster_reading(request.visit, view).str()); });
}

HttpResult<HttpReply> view_policy_now(const RequestContext& request) {
    return request.hub.policy.status().map(
        [&](const PolicyStatus& status) { return page_reply(policy_reading(request.visit, status).str()); });
}

HttpResult<HttpReply> view_jobs_now(const RequestContext& request) {
    return request.hub.queries.loads({{}, 0, most_loads_in_a_reading}, request.viewer)
        .map(
            [&](const PageOfLoads& running) { return page_reply(running_jobs_reading(request.visit, running).str()); });
}

HttpResult<HttpReply> view_job_now(const RequestContext& request) {
    const auto asked = parse_job_route(request.parameter, request.http.query);
    if (!asked) return http_error(bad_request, asked.error().message);
    const auto is_asked_attempt = [&](const JobRecord& job) {
        return !asked->attempt || job.attempt.value_or(0) == *asked->attempt;
    };
    auto load = load_of_one(request, asked->id);
    if (!load || !is_asked_attempt(load->job)) {
        const auto job = request.hub.queries.job({asked->id, {}, {}, false}, request.viewer);
        if (!job) return tl::unexpected{job.error()};
        const bool was_requeued =
            !is_asked_attempt(*job) || job->state == JobState::requeued || job->state == JobState::pending;
        if (was_requeued || job->end || is_final(job->state))
            return page_reply(ended_job_reading(*job, was_requeued).str());
        // A page that was opened before the hub heard from Slurm knows an array's task only by its raw id.
        load = load_of_one(request, job->id.value_or(asked->id));
    }
    if (!load) return http_error(unavailable, "the hub cannot read this job's load now. Try again in a minute.");
    return page_reply(job_reading(request.visit, *load).str());
}

}  // namespace sjoule
