#include "api/server/query_service.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "api/server/active_budgets.hpp"
#include "core/model/hostlist.hpp"
#include "core/system/clock.hpp"
#include "core/system/identity.hpp"
#include "store/queries/store_source.hpp"

namespace sjoule {
namespace {

// The report at a job's end has one second in all.
constexpr Duration agent_timeout_at_end = 400ms;
// To read, merge and send one node's figures, with its GPUs and steps. A large job's nodes get that much less time.
constexpr Duration time_to_report_a_node{20us};
constexpr Duration agent_timeout = 1500ms;
constexpr Duration semaphore_timeout = 30s;
// `sjoule doctor` waits 5 s for the hub.
constexpr Duration store_check_timeout = 3s;

tl::unexpected<HttpError> unknown_job(const JobRequest& request) {
    const std::string attempt = request.attempt ? "attempt " + std::to_string(*request.attempt) + " of " : "";
    if (request.ending) {
        const std::string restart = request.attempt > 0 ? attempt : "";
        return http_error(not_found, "the hub has not heard of " + restart + "job " + to_string(request.id) + " yet.");
    }
    const bool is_task = request.id.kind == JobId::Kind::array_task;
    return http_error(
        not_found, attempt + "job " + to_string(request.id) + " is unknown, or not yours to see. " +
                       (is_task ? "An array's task is known once it starts." : "Check the id with squeue or sacct."));
}

tl::unexpected<HttpError> not_running(const JobId& asked, const JobRecord& job) {
    const std::string id = to_string(asked);
    const bool waits = job.state == JobState::requeued || (!job.start && !is_final(job.state));
    const unsigned status = waits ? conflict : not_found;
    if (asked.kind == JobId::Kind::plain && job.id.value_or(asked).kind == JobId::Kind::array_task)
        return http_error(status,
                          fmt::format("no task of array {0} is running. They are listed by: sjoule jobs {0}", id));
    if (waits)
        return http_error(
            status, "job " + id + (job.start ? " was requeued, and has not started again." : " has not started."));
    if (!job.start) return http_error(status, "job " + id + " never started.");
    return http_error(status,
                      fmt::format("job {0} has ended{1}. For its figures: sjoule report {0}, or jobgraph -j {0}", id,
                                  job.state ? " (" + to_string(*job.state) + ")" : ""));
}

}  // namespace

QueryService::QueryService(const Settings& settings, Agents& agents, WriteQueue& writer, SlurmKnowledge slurm)
    : settings_{settings},
      agents_{agents},
      writer_{writer},
      slurm_{std::move(slurm)},
      eraser_{settings.hub.store, writer, slurm_.queue, {uid_of, login_of}},
      checker_{settings.hub.store, writer} {}

Viewer QueryService::viewer_of(std::uint32_t uid) const {
    Viewer viewer{uid, uid == 0, {}};
    if (const auto login = login_of(uid)) {
        const auto is_in = [&](const auto& list) { return std::find(list.begin(), list.end(), *login) != list.end(); };
        viewer.admin = viewer.admin || is_in(settings_.hub.admins);
        viewer.reader = is_in(settings_.hub.readers);
        viewer.login = *login;
        viewer.coordinated_accounts.merge(slurm_.accounts_coordinated_by(*login));
    }
    return viewer;
}

const ActiveBudgets& QueryService::budgets() const {
    static const ActiveBudgets none{{}, {}};
    return slurm_.budgets != nullptr ? *slurm_.budgets : none;
}

Findings QueryService::examine(const Viewer& viewer) {
    if (viewer.admin) checker_.check_again(store_check_timeout);
    Findings findings = health_for(viewer);
    // A store that cannot be read is among the findings already.
    if (const auto sick = node_findings()) {
        for (Finding& finding : doctors_findings(*sick, viewer.admin)) findings.push_back(std::move(finding));
    }
    return findings;
}

HttpResult<NodeFindings> QueryService::node_findings() {
    std::map<std::string, WallTime> last_signs;
    return from_store([&](const StoreReader& store) { last_signs = store.last_signs_of_nodes(wall_now()); }).map([&] {
        return agents_.health().findings(last_signs, wall_now());
    });
}

HttpResult<std::vector<std::string>> QueryService::connected_nodes() {
    auto nodes = agents_.nodes(agent_timeout);
    if (!nodes) return http_error(unavailable, "the hub is busy with its agents. Try again in a minute.");
    return std::move(*nodes);
}

Finding QueryService::judge_agents() {
    const std::string check = "hub's agents";
    if (const std::size_t agents = agents_.connected(); agents > 0)
        return Finding::ok(check, std::to_string(agents) + " connected");
    // A node that was heard from lately may have been powered down since the hub's last look.
    bool may_be_off = false;
    std::ignore = read([&](const StoreReader& store) {
        const WallTime now = wall_now();
        may_be_off = store.knows_power_at(now) &&
                     !std::ranges::all_of(store.node_ledgers(settled_until() - settings_.sampling.batch, now),
                                          &NodeLedger::is_silent);
    });
    if (may_be_off) return Finding::ok(check, "none is connected, and Slurm powers down idle nodes");
    return Finding::problem(check, "no agent is connected to the hub",
                            "Start sjouled on the nodes, and run sjoule doctor on one.");
}

Findings QueryService::health_for(const Viewer& viewer) {
    Findings findings = slurm_.health();
    findings.push_back(judge_agents());
    Result<Damages> damage;
    if (const auto done = read([&](const StoreReader& store) { damage = store.damage_set_aside(); }); !done)
        damage = fail(done.error());
    for (Finding& finding : judge_store(checker_.last_check(), damage, viewer.admin, wall_now()))
        findings.push_back(std::move(finding));
    std::ignore =
        read([&](const StoreReader& store) { std::ranges::move(eraser_.health(store), std::back_inserter(findings)); });
    return findings;
}

template <class T>
HttpResult<T> QueryService::about_job(const JobRequest& request, const Viewer& viewer, Semaphore& slots,
                                      const std::function<T(const JobQuery&)>& read, const NodePage& page) {
    // Most nodes know a job only by its raw id.
    JobRequest by_raw_id = request;
    AskLimits limits;
    if (request.ending) limits = {.less_time_for_each_node = time_to_report_a_node, .needs_series = false};
    const auto named = from_store(
        [&](const StoreReader& store) {
            const auto raw_ids = store.raw_ids(request);
            by_raw_id.components.assign(raw_ids.begin(), raw_ids.end());
            limits.nodes = nodes_for_page(store, raw_ids, page);
        },
        request.ending ? endings_ : lookups_);
    if (!named) return tl::unexpected{named.error()};
    // The nodes before the figures in the store: one forgets a job only once the store has all of it.
    LiveParts live =
        agents_.ask_nodes(by_raw_id, viewer, request.ending ? agent_timeout_at_end : agent_timeout, limits);
    HttpResult<T> answer = unknown_job(request);
    const auto find = [&](const StoreReader& store) {
        const JobQuery query{store, request, viewer, std::move(live), limits.nodes};
        if (query.found()) {
            answer = read(query);
        } else if (viewer.admin && !request.attempt) {
            // Nothing whole is left to say whose job it was.
            Damages damage;
            for (const RawJobId raw_id : by_raw_id.components) damage.merge(store.damage_of(raw_id));
            if (!damage.empty())
                answer = http_error(not_found, "the hub's store has only damaged records of " + list_damage(damage) +
                                                   ". Run: sjoule doctor");
        }
    };
    return from_store(find, slots).and_then([&] { return std::move(answer); });
}

HttpResult<Job> QueryService::job(const JobRequest& request, const Viewer& viewer) {
    return about_job<Job>(request, viewer, request.ending ? endings_ : lookups_,
                          [&](const JobQuery& query) { return query.job(slurm_.site(), wall_now()); });
}

HttpResult<JobGraph> QueryService::graph(const JobRequest& request, const Viewer& viewer) {
    return about_job<JobGraph>(request, viewer, drawings_,
                               [&](const JobQuery& query) { return query.graph(slurm_.site(), wall_now()); });
}

HttpResult<PageOfSeries> QueryService::series(const JobRequest& request, const Viewer& viewer, const NodePage& page) {
    return about_job<std::optional<PageOfSeries>>(
               request, viewer, drawings_, [&](const JobQuery& query) { return query.series(page); }, page)
        .and_then([](std::optional<PageOfSeries> found) -> HttpResult<PageOfSeries> {
            if (found) return std::move(*found);
            return http_error(bad_request,
                              "this job's series are too large to send at once: over 1,000 node-hours. "
                              "jobgraph --format csv thins them, and the API gives them by pages.");
        });
}

HttpResult<PageOfLoads> QueryService::loads(const LoadQuery& query, const Viewer& viewer) {
    // A new job is known to its nodes first, and one on silent nodes only to Slurm.
    std::set<RawJobId> running = agents_.held_jobs(
        [query, uid = viewer.uid](const JobIdentity& job) { return query.is_about(job, uid); }, agent_timeout);
    std::vector<JobRequest> wanted;
    PageOfLoads page;
    const auto listed = from_store(
        [&](const StoreReader& store) { wanted = jobs_on_page(store, query, viewer, std::move(running), page.next); });
    if (!listed) return tl::unexpected{listed.error()};

    std::vector<RawJobId> all;
    for (const JobRequest& job : wanted) all.insert(all.end(), job.components.begin(), job.components.end());
    const LiveParts live = agents_.ask_about(all, viewer, agent_timeout);
    bool any_seen = false;
    const auto found = from_store([&](const StoreReader& store) {
        const Site site = slurm_.site();
        for (const JobRequest& request : wanted) {
            const JobQuery job{store, {request.id, {}, {}, false}, viewer, parts_of(live, request)};
            any_seen = any_seen || job.found();
            if (auto load = job.found() ? job.load(site, wall_now()) : std::nullopt)
                page.jobs.push_back(std::move(*load));
        }
    });
    if (!found) return tl::unexpected{found.error()};
    if (!query.id || !page.jobs.empty() || (any_seen && (page.next || query.after > 0))) return page;
    return job({*query.id, {}, {}, false}, viewer).and_then([&](const Job& whole) -> HttpResult<PageOfLoads> {
        return not_running(*query.id, whole);
    });
}

HttpResult<std::vector<NodeLedger>> QueryService::ledgers(WallTime since, WallTime until) {
    return ledgers(since, until, scans_);
}

HttpResult<std::vector<NodeLedger>> QueryService::ledgers(WallTime since, WallTime until, Semaphore& slots) {
    std::vector<NodeLedger> found;
    return from_store([&](const StoreReader& store) { found = store.node_ledgers(since, until, wall_now()); }, slots)
        .map([&] {
            std::sort(found.begin(), found.end(),
                      [](const auto& a, const auto& b) { return host_order(a.node, b.node); });
            return std::move(found);
        });
}

HttpResult<std::vector<NodeLedger>> QueryService::latest_ledgers() {
    return ledgers(settled_until() - settings_.sampling.batch, wall_now(), lookups_);
}

WallTime QueryService::settled_until() const {
    return wall_now() - settings_.sampling.batch - settings_.sampling.interval - 5s;
}

HttpResult<void> QueryService::scan(const Scan& read) {
    return from_store(
        [&](const StoreReader& store) { read(StoreSource{store, slurm_.site(), wall_now(), &running_}, store); },
        scans_);
}

Result<> QueryService::read(const Read& work) {
    return from_store(work, own_reads_).map_error([](const HttpError& error) { return Error{error.message}; });
}

HttpResult<void> QueryService::from_store(const Read& read, Semaphore& slots) {
    if (!slots.try_acquire_for(semaphore_timeout))
        return http_error(unavailable, "the hub is busy with other questions. Try again in a minute.");
    const std::unique_ptr<Semaphore, void (*)(Semaphore*)> slot{&slots, [](Semaphore* taken) { taken->release(); }};
    std::unique_lock lock{mutex_};
    auto store = idle_readers_.empty() ? Store::open_to_read(settings_.hub.store) : std::move(idle_readers_.back());
    if (!idle_readers_.empty()) idle_readers_.pop_back();
    lock.unlock();

    const auto result = store.and_then([&](Store& open) { return open.read(read); });
    if (Damages found = store ? store->take_damage() : Damages{}; !found.empty()) {
        writer_.submit(
            {[found = std::move(found)](StoreWriter& writer) { writer.set_aside(found); }, [](const Result<>&) {}});
    }

    lock.lock();
    if (!result) {
        log_line(result.error().message);
        return http_error(unavailable, "the hub cannot read its store. Its log says why.");
    }
    idle_readers_.push_back(std::move(*store));
    return {};
}

void scan_running(const JobSource& source, const VisitSummary& visit) {
    JobFilter unended;
    unended.period.since = wall_now();
    source.scan(unended, nullptr, [&](const JobSummary& job) {
        if (job.state == JobState::running) visit(job);
    });
}

}  // namespace sjoule
