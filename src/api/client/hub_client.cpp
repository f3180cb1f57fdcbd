#include "api/client/hub_client.hpp"

#include <algorithm>

#include "api/http/http_client.hpp"
#include "api/json/json.hpp"
#include "api/json/policy_json.hpp"
#include "carbon/sources/intensity_file.hpp"
#include "core/model/notes.hpp"
#include "core/model/timestamp.hpp"
#include "core/system/clock.hpp"
#include "core/system/local_socket.hpp"
#include "jobs/merge/cost.hpp"
#include "link/hooks/hook_codec.hpp"
#include "output/terminal/progress.hpp"
#include "settings/carbon_keys.hpp"

namespace sjoule {
namespace {

Result<std::string> ask_agent(const Settings& settings, std::string_view query, Duration timeout) {
    if (settings.agent.run_dir.empty()) return fail("the job is on another cluster");
    const MonoTime deadline = mono_now() + timeout;
    return send_local(settings.agent.run_dir + query_socket_name, query).and_then([&](const Descriptor& agent) {
        return receive_frame(agent, deadline);
    });
}

}  // namespace

Result<HttpReply> fetch_reply(const Settings& settings, const HttpRequest& request, Duration timeout) {
    if (settings.hub.address.host.empty()) {
        return fail(
            "no hub is set. Put its host under [hub] in /etc/sjoule/sjoule.toml, or measure a command here "
            "with sjoule run");
    }
    return ask_hub(settings.hub, Signer{settings.munge_socket}, request, timeout);
}

Result<FetchedJob> fetch_job(const Settings& settings, const JobRequest& request, Duration hub_timeout,
                             Duration agent_timeout) {
    const auto reply = fetch_reply(settings, job_route(request), hub_timeout);
    auto job = reply.and_then([](const HttpReply& answer) { return parse_job_json(answer.body); });
    if (job && request.ending && !job->start)
        job = fail("the hub has not yet heard that job " + to_string(request.id) + " started");
    // A hub that has only just come back may not have heard from this node yet.
    const auto lacks_this_node = [&](const MissingNode& missing) { return missing.node == settings.agent.node; };
    const bool knows_nothing = job && !job->used.energy.joules && std::ranges::any_of(job->missing, lacks_this_node);
    if (job && !knows_nothing) return FetchedJob{std::move(*job)};

    auto local = ask_agent(settings, encode_job_request(request), agent_timeout).and_then(parse_job_json);
    if (!local) return job.map([](const Job& from_hub) { return FetchedJob{from_hub}; });
    // An agent knows only a flat price.
    if (settings.site.tariff) set_cost(*local, settings.site);
    if (!settings.hub.address.host.empty()) {
        const std::string why = reply ? "the hub has not heard from it" : reply.error().message;
        local->notes.push_back(notes::one_node_only(why, id_text(*local).value_or("")));
    }
    return FetchedJob{std::move(*local), false};
}

Result<std::string> fetch_json(const Settings& settings, const HttpRequest& request, Duration timeout) {
    return fetch_reply(settings, request, timeout).map([](HttpReply reply) { return std::move(reply.body); });
}

Result<JobGraph> fetch_graph(const Settings& settings, const JobRequest& request) {
    return fetch_json(settings, job_route(request, graph_suffix), 6 * usual_timeout).and_then(parse_graph_json);
}

Result<PageOfSeries> fetch_series(const Settings& settings, const JobRequest& request, const std::string& after) {
    HttpRequest http = job_route(request, series_suffix);
    http.query.insert({{"form", "columns"}, {"limit", "64"}, {"after", after}});
    return fetch_json(settings, http, 4 * usual_timeout).and_then(parse_series_json);
}

void set_period(HttpRequest& request, const Period& period) {
    if (period.since) request.query["since"] = format_timestamp(*period.since);
    if (period.until) request.query["until"] = format_timestamp(*period.until);
}

Result<Table> fetch_table(const Settings& settings, const HttpRequest& request, Table empty, Duration timeout) {
    auto table = fetch_json(settings, request, timeout).and_then(parse_table_json);
    if (table && table->rows.empty()) return empty;
    return table;
}

Result<Table> fetch_agent_health(const Settings& settings) {
    return ask_agent(settings, health_query, 3s).and_then(parse_table_json);
}

tl::expected<std::vector<JobLoad>, LoadError> fetch_loads(const Settings& settings, const std::string& job) {
    HttpRequest request{std::string{load_route}, {}};
    if (!job.empty()) request.query["job"] = job;
    std::vector<JobLoad> all;
    while (true) {
        const auto reply = fetch_reply(settings, request, usual_timeout);
        auto page = reply.and_then([](const HttpReply& answer) { return parse_loads_json(answer.body); });
        if (!page) return tl::unexpected{LoadError{page.error(), reply ? reply->status : 0}};
        std::move(page->jobs.begin(), page->jobs.end(), std::back_inserter(all));
        if (!page->next) return all;
        request.query["after"] = *page->next;
    }
}

Result<PolicyLogPage> fetch_policy_log(const Settings& settings, HttpRequest request, std::size_t most) {
    PolicyLogPage log;
    Progress progress{"reading from the hub", 0, "rows"};
    do {
        if (most > 0) request.query["limit"] = std::to_string(most - log.records.size());
        if (log.next) request.query["after"] = *log.next;
        auto page = fetch_json(settings, request, 4 * usual_timeout).and_then(parse_policy_log_json);
        if (!page) return page;
        std::move(page->records.begin(), page->records.end(), std::back_inserter(log.records));
        progress.set_done(std::ssize(log.records));
        log.next = page->next;
    } while (log.next && log.records.size() != most);
    return log;
}

Result<GridIntensity> hubs_grid(const Settings& settings, const CarbonSettings& carbon, WallTime since,
                                WallTime until) {
    HttpRequest request{std::string{intensity_route}, {}};
    set_period(request, {since, until});
    if (!carbon.provider.empty()) request.query["source"] = source_key(carbon);
    const auto reply = fetch_reply(settings, request, 5s);
    if (!reply) return fail(reply.error());
    if (const auto table = parse_table_json(reply->body); !table) return fail(table.error());
    return parse_intensities(reply->body, {}).map([&](IntensityFile file) {
        return GridIntensity{carbon.provider.empty() ? "the hub" : source_name(carbon),
                             IntensitySeries{std::move(file.slots)}};
    });
}

}  // namespace sjoule
