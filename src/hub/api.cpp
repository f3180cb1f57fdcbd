#include "hub/api.hpp"

#include <algorithm>

#include "model/hostlist.hpp"
#include "model/timestamp.hpp"
#include "render/json.hpp"
#include "system/clock.hpp"
#include "system/identity.hpp"

namespace sjoule {
namespace {

constexpr int most_readers = 8;
// The report at a job's end has one second in all.
constexpr Duration patience_at_job_end = 400ms;
constexpr Duration usual_patience = 1500ms;

constexpr unsigned ok = 200;
constexpr unsigned bad_request = 400;
constexpr unsigned unauthorized = 401;
constexpr unsigned not_found = 404;
constexpr unsigned unavailable = 503;

HttpReply refuse(unsigned status, const std::string& message) { return {status, render_json(Error{message})}; }

std::optional<WallTime> time_argument(const HttpRequest& http, const std::string& name, WallTime otherwise) {
    const auto found = http.query.find(name);
    return found == http.query.end() ? otherwise : parse_timestamp(found->second);
}

}  // namespace

Api::Api(const Settings& settings, Agents& agents, CoordinatedAccounts coordinated_accounts, Health slurm_health)
    : settings_{settings},
      signer_{settings.munge_socket},
      agents_{agents},
      coordinated_accounts_{std::move(coordinated_accounts)},
      slurm_health_{std::move(slurm_health)} {}

Result<Viewer> Api::authenticate(const HttpRequest& request, const std::string& authorization) const {
    if (!authorization.starts_with(authorization_scheme)) return fail("the request has no MUNGE credential");
    const auto uid = signer_.verify(authorization.substr(authorization_scheme.size()), http_purpose, request.target());
    if (!uid) return fail(uid.error());
    Viewer viewer{*uid, *uid == 0, {}};
    if (const auto login = login_of(*uid)) {
        const auto& admins = settings_.hub.admins;
        viewer.admin = viewer.admin || std::find(admins.begin(), admins.end(), *login) != admins.end();
        viewer.coordinated_accounts = coordinated_accounts_(*login);
    }
    return viewer;
}

HttpReply Api::handle(const HttpRequest& request, const std::string& authorization) {
    const auto viewer = authenticate(request, authorization);
    if (!viewer) return refuse(unauthorized, "the hub cannot tell who you are: " + viewer.error().message);
    const std::string_view path = request.path;
    if (path.starts_with(jobs_route)) return job(path.substr(jobs_route.size()), request, *viewer);
    if (path == nodes_route) return nodes(request, *viewer);
    if (path == health_route) return health();
    return refuse(not_found, "the hub has no such route. It may be older than this command.");
}

HttpReply Api::job(std::string_view rest_of_path, const HttpRequest& http, const Viewer& viewer) {
    const bool wants_series = rest_of_path.ends_with(series_suffix);
    if (wants_series) rest_of_path.remove_suffix(series_suffix.size());
    const auto request = parse_job_route(rest_of_path, http.query);
    if (!request) return refuse(bad_request, request.error().message);

    // Most nodes know a job only by its raw id.
    JobRequest by_raw_id = *request;
    from_store([&](const StoreReader& store) {
        const auto raw_ids = store.raw_ids(*request);
        by_raw_id.components.assign(raw_ids.begin(), raw_ids.end());
        return HttpReply{};
    });
    // The nodes before the figures in the store: one forgets a job only once the store has all of it.
    LiveParts live = agents_.ask_nodes(by_raw_id, viewer, request->ending ? patience_at_job_end : usual_patience);
    return from_store([&](const StoreReader& store) -> HttpReply {
        const JobQuery query{store, *request, viewer, std::move(live)};
        if (!query.found()) {
            const std::string attempt = request->attempt ? "attempt " + std::to_string(*request->attempt) + " of " : "";
            const bool is_task = request->id.kind == JobId::Kind::array_task;
            return refuse(not_found, attempt + "job " + to_string(request->id) + " is unknown, or not yours to see. " +
                                         (is_task ? "An array's task is known once it starts."
                                                  : "Check the id with squeue or sacct."));
        }
        if (!wants_series) return {ok, render_json(query.job(settings_.slurm.cluster, wall_now()))};
        const auto series = query.series();
        if (!series) return refuse(bad_request, "this job's series are too large to send: over 1,000 node-hours");
        return {ok, render_json(series_table(*series))};
    });
}

HttpReply Api::nodes(const HttpRequest& http, const Viewer& viewer) {
    const auto until = time_argument(http, "until", wall_now());
    const auto since = time_argument(http, "since", until.value_or(WallTime{}) - 24h);
    if (!since || !until) return refuse(bad_request, "since and until must be times such as 2026-01-31T14:00:00Z");
    if (*since > *until)
        return refuse(bad_request, "the period ends before it begins. Give a --since before --until, and before now.");
    return from_store([&](const StoreReader& store) {
        auto ledgers = store.node_ledgers(*since, *until);
        std::sort(ledgers.begin(), ledgers.end(),
                  [](const auto& a, const auto& b) { return host_order(a.node, b.node); });
        // A node's books give away its jobs', so only an admin sees each.
        const auto table = viewer.admin ? ledger_table : ledger_total_table;
        return HttpReply{ok, render_json(table(ledgers, std::min(*until, wall_now()) - *since))};
    });
}

HttpReply Api::health() {
    Findings findings = slurm_health_ ? slurm_health_() : Findings{};
    const std::size_t agents = agents_.connected();
    findings.push_back(agents > 0 ? Finding::ok("hub's agents", std::to_string(agents) + " connected")
                                  : Finding::problem("hub's agents", "no agent is connected to the hub",
                                                     "Start sjouled on the nodes, and run sjoule doctor on one."));
    return {ok, render_json(findings_table(findings))};
}

HttpReply Api::from_store(const std::function<HttpReply(const StoreReader&)>& read) {
    std::unique_lock lock{mutex_};
    reader_returned_.wait(lock, [this] { return readers_in_use_ < most_readers; });
    auto store = idle_readers_.empty() ? Store::open_to_read(settings_.hub.store) : std::move(idle_readers_.back());
    if (!idle_readers_.empty()) idle_readers_.pop_back();
    ++readers_in_use_;
    lock.unlock();

    HttpReply reply;
    const auto result =
        store.and_then([&](Store& open) { return open.read([&](const auto& reader) { reply = read(reader); }); });

    lock.lock();
    --readers_in_use_;
    reader_returned_.notify_one();
    if (!result) {
        log_line(result.error().message);
        return refuse(unavailable, "the hub cannot read its store. Its log says why.");
    }
    idle_readers_.push_back(std::move(*store));
    return reply;
}

}  // namespace sjoule
