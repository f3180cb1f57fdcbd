#include "api/http/http.hpp"

#include <fmt/format.h>

#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "link/protocol/signer.hpp"

namespace sjoule {

std::string host_and_port(const std::string& host, int port) {
    return fmt::format("{}:{}", host.find(':') == std::string::npos ? host : "[" + host + "]", port);
}

std::string HttpRequest::header(const std::string& name) const {
    const auto found = headers.find(lower_case(name));
    return found != headers.end() ? found->second : "";
}

std::optional<std::string> HttpRequest::argument(const std::string& name) const {
    const auto found = query.find(name);
    return found != query.end() ? std::optional{found->second} : std::nullopt;
}

std::optional<WallTime> HttpRequest::time_argument(const std::string& name, WallTime otherwise) const {
    const auto text = argument(name);
    return text ? parse_timestamp(*text) : otherwise;
}

std::string HttpRequest::target() const {
    const auto encoded = [](std::string_view part) { return percent_encoded(part, kept_in_urls); };
    std::string text = encoded(path);
    char separator = '?';
    for (const auto& [key, value] : query) {
        text += fmt::format("{}{}={}", std::exchange(separator, '&'), encoded(key), encoded(value));
    }
    return text;
}

std::string signed_content_of(const HttpReply& reply, std::string_view authorization) {
    return fmt::format("{}\n{}\n{}", authorization, reply.status, sha256(reply.body));
}

HttpRequest job_route(const JobRequest& request, std::string_view suffix) {
    HttpRequest http{fmt::format("{}{}{}", jobs_route, to_string(request.id), suffix), {}};
    if (request.attempt) http.query["attempt"] = std::to_string(*request.attempt);
    if (!request.components.empty()) http.query["components"] = fmt::format("{}", fmt::join(request.components, ","));
    if (request.ending) http.query["ending"] = "1";
    return http;
}

Result<JobRequest> parse_job_route(std::string_view id, const std::map<std::string, std::string>& query) {
    constexpr std::size_t most_components = 128;
    const auto job_id = parse_job_id(id);
    if (!job_id) return fail("that is not a job id. Give one such as 123, 123_4 or 123+1.");
    JobRequest request{*job_id, std::nullopt, {}, query.contains("ending")};
    if (const auto attempt = query.find("attempt"); attempt != query.end()) {
        request.attempt = parse_integer<std::uint16_t>(attempt->second);
        if (!request.attempt) return fail("attempt must be a restart count, from 0");
    }
    if (const auto components = query.find("components"); components != query.end()) {
        for (const auto text : split(components->second, ',')) {
            const auto raw_id = parse_integer<RawJobId>(text);
            if (!raw_id || request.components.size() == most_components)
                return fail("components must be up to 128 ids");
            request.components.push_back(*raw_id);
        }
    }
    return request;
}

}  // namespace sjoule
