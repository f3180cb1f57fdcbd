#pragma once

#include "api/http/http.hpp"
#include "core/model/intensity.hpp"
#include "jobs/timeline/load.hpp"
#include "jobs/timeline/timeline.hpp"
#include "jobs/totals/period.hpp"
#include "output/text/table.hpp"
#include "policy/decision/reports.hpp"
#include "settings/settings.hpp"

// The requests that the command line makes to the hub and to this node's agent.
namespace sjoule {

constexpr Duration usual_timeout = 15s;
constexpr Duration usual_agent_timeout = 2s;

struct FetchedJob {
    Job job;
    bool from_hub = true;
};

// From the hub, or from this node's agent if the hub cannot be had.
Result<FetchedJob> fetch_job(const Settings& settings, const JobRequest& request, Duration hub_timeout,
                             Duration agent_timeout);

// Fails only if no reply came.
Result<HttpReply> fetch_reply(const Settings& settings, const HttpRequest& request, Duration timeout);

Result<JobGraph> fetch_graph(const Settings& settings, const JobRequest& request);

// Those of a few nodes, after the one named.
Result<PageOfSeries> fetch_series(const Settings& settings, const JobRequest& request, const std::string& after);

// As the arguments `since` and `until`. An open end is left out.
void set_period(HttpRequest& request, const Period& period);

// The hub's answer, or its refusal, as JSON.
Result<std::string> fetch_json(const Settings& settings, const HttpRequest& request, Duration timeout);

// `empty` supplies the columns of a table with no rows.
Result<Table> fetch_table(const Settings& settings, const HttpRequest& request, Table empty,
                          Duration timeout = 4 * usual_timeout);

// The findings of this node's agent.
Result<Table> fetch_agent_health(const Settings& settings);

struct LoadError : Error {
    unsigned status = 0;  // The HTTP status, or 0 if no reply came.
};

// With no job named, it gives all of the user's running jobs.
tl::expected<std::vector<JobLoad>, LoadError> fetch_loads(const Settings& settings, const std::string& job);

// Reads pages until it has `most` rows, or all rows if that is 0.
Result<PolicyLogPage> fetch_policy_log(const Settings& settings, HttpRequest request, std::size_t most);

// What the hub has of that period, if its source is that one or none is set here.
Result<GridIntensity> hubs_grid(const Settings& settings, const CarbonSettings& carbon, WallTime since, WallTime until);

}  // namespace sjoule
