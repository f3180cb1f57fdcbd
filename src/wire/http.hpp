#pragma once

#include <map>
#include <string>

#include "model/job_request.hpp"
#include "model/result.hpp"

namespace sjoule {

struct HttpRequest {
    std::string path;
    std::map<std::string, std::string> query;

    // One spelling of the path and query, which is both what is sent and what is signed.
    [[nodiscard]] std::string target() const;
};

struct HttpReply {
    unsigned status = 200;
    std::string json;
};

constexpr std::string_view http_purpose = "http GET";
constexpr std::string_view authorization_scheme = "MUNGE ";

constexpr std::string_view jobs_route = "/api/v1/jobs/";
constexpr std::string_view series_suffix = "/series";
constexpr std::string_view nodes_route = "/api/v1/nodes";
constexpr std::string_view health_route = "/api/v1/health";

HttpRequest job_route(const JobRequest& request);
Result<JobRequest> parse_job_route(std::string_view id, const std::map<std::string, std::string>& query);

}  // namespace sjoule
