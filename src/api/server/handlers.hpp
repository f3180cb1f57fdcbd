#pragma once

#include "api/server/metrics.hpp"
#include "api/server/policy_api.hpp"
#include "api/server/sign_in.hpp"

// The handlers of the routes in routes.cpp. Each is called only after its route's access has been checked.
namespace sjoule {

struct Visit;

struct HubServices {
    const Settings& settings;
    QueryService& queries;
    WriteQueue& writer;
    PolicyApi& policy;
    SignIns& sign_ins;
    Metrics& metrics;
};

struct RequestContext {
    const HubServices& hub;
    const HttpRequest& http;
    std::string_view parameter;  // The part of the path that the pattern's "ID" or "*" matched.
    const Viewer& viewer;
    const Visit& visit;  // It is empty on the API's port.
};

using RouteHandler = HttpResult<HttpReply>(const RequestContext& request);

// api.cpp
RouteHandler get_job, get_series, get_graph, get_load, get_nodes, get_health, get_agents, get_job_schema, get_metrics,
    post_sign_in_link;
// history_api.cpp
RouteHandler get_jobs, get_job_list, get_usage, get_projects, get_advice, get_summaries, post_import;
// erase_api.cpp
RouteHandler post_erase;
// budget_api.cpp
RouteHandler get_budgets, get_latest_budgets;
// workflow_api.cpp
RouteHandler get_workflows, get_workflow, view_workflows, view_workflow;
// site_api.cpp
RouteHandler get_site, view_site;
// policy_api.cpp
RouteHandler get_policy_status, get_policy_log, get_policy_progress, post_policy_replay;
// node_health_api.cpp
RouteHandler view_nodes;
// carbon_api.cpp
RouteHandler get_intensities;
// now_views.cpp
RouteHandler view_cluster, view_policy, view_jobs_now, view_job_now, view_cluster_now, view_policy_now;
// portal.cpp
RouteHandler sign_in, sign_out, view_home;
// job_views.cpp
RouteHandler view_jobs, view_job, view_advice;
// project_views.cpp
RouteHandler view_projects, view_project;

}  // namespace sjoule
