#pragma once

#include <algorithm>

#include "api/http/http.hpp"
#include "api/json/json.hpp"

namespace sjoule {

constexpr unsigned ok = 200;
constexpr unsigned see_other = 303;
constexpr unsigned bad_request = 400;
constexpr unsigned unauthorized = 401;
constexpr unsigned forbidden = 403;
constexpr unsigned not_found = 404;
constexpr unsigned method_not_allowed = 405;
constexpr unsigned conflict = 409;
constexpr unsigned too_many_requests = 429;
constexpr unsigned unavailable = 503;

// The API sends it as JSON, and the portal as a page.
struct HttpError {
    unsigned status = bad_request;
    std::string message;
};

template <class T>
using HttpResult = tl::expected<T, HttpError>;

inline tl::unexpected<HttpError> http_error(unsigned status, std::string message) {
    return tl::unexpected{HttpError{status, std::move(message)}};
}

inline HttpReply error_reply(const HttpError& error) { return {error.status, render_json(Error{error.message})}; }

constexpr auto as_json = [](const auto& answer) { return HttpReply{ok, render_json(answer)}; };

// Several routes give these errors.
constexpr const char* not_a_job_id = "job must be an id such as 123, 123_4 or 123+1.";
constexpr const char* not_a_period = "since and until must be times such as 2026-01-31T14:00:00Z";
constexpr const char* cannot_write_store = "the hub cannot write its store. Its log says why.";

// How much a reply holds, for a `limit` of which 0 asks for the most.
constexpr std::size_t at_most(std::size_t wanted, std::size_t most) {
    return wanted == 0 ? most : std::min(wanted, most);
}

}  // namespace sjoule
