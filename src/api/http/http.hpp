#pragma once

#include <map>
#include <string>

#include "core/model/job_request.hpp"
#include "core/model/result.hpp"

namespace sjoule {

constexpr std::string_view http_purpose = "http GET";
constexpr std::size_t largest_http_body = std::size_t{1024} * 1024;

struct HttpRequest {
    std::string path;
    std::map<std::string, std::string> query;
    std::string body{};                            // With one it is a POST, and without one a GET.
    std::map<std::string, std::string> headers{};  // As they came, by their names in lower case.

    [[nodiscard]] std::string header(const std::string& name) const;
    [[nodiscard]] std::optional<std::string> argument(const std::string& name) const;
    // Empty if it is there and is no time.
    [[nodiscard]] std::optional<WallTime> time_argument(const std::string& name, WallTime otherwise) const;

    // One spelling of the path and query, which is both what is sent and what is signed.
    [[nodiscard]] std::string target() const;
    [[nodiscard]] std::string_view purpose() const { return body.empty() ? http_purpose : "http POST"; }
    [[nodiscard]] std::string signed_content() const { return body.empty() ? target() : target() + "\n" + body; }
};

struct HttpReply {
    unsigned status = 200;
    std::string body;
    std::string_view content_type = "application/json";
    std::map<std::string, std::string> headers{};
};

constexpr std::string_view authorization_scheme = "MUNGE ";

// The hub signs each reply to a MUNGE credential, so that whoever takes its port cannot answer for it. The credential
// is in what is signed, so a reply serves for no other request.
constexpr const char* reply_signature_header = "sjoule-signature";
constexpr std::string_view reply_purpose = "http reply";
std::string signed_content_of(const HttpReply& reply, std::string_view authorization);

constexpr std::string_view agents_route = "/api/v1/agents";
constexpr std::string_view jobs_route = "/api/v1/jobs/";
constexpr std::string_view series_suffix = "/series";
constexpr std::string_view graph_suffix = "/graph";
constexpr std::string_view load_route = "/api/v1/load";
constexpr std::string_view links_route = "/api/v1/sign-in-links";
constexpr std::string_view nodes_route = "/api/v1/nodes";
constexpr std::string_view policy_routes = "/api/v1/policy/";
constexpr std::string_view intensity_route = "/api/v1/carbon/intensity";
constexpr std::string_view forecast_route = "/api/v1/carbon/forecast";
constexpr std::string_view health_route = "/api/v1/health";

// Request targets are signed, so the client and the hub must leave the same characters unencoded.
constexpr std::string_view kept_in_urls = "/-._~";

// As in a URL, where an IPv6 address has brackets.
std::string host_and_port(const std::string& host, int port);

HttpRequest job_route(const JobRequest& request, std::string_view suffix = "");
Result<JobRequest> parse_job_route(std::string_view id, const std::map<std::string, std::string>& query);

}  // namespace sjoule
