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
constexpr unsigned wrong_method = 405;
constexpr unsigned not_yet = 409;
constexpr unsigned too_many_requests = 429;
constexpr unsigned unavailable = 503;

// Why there is no answer, for a reply in JSON or a page.
struct Refusal {
    unsigned status = bad_request;
    std::string message;
};

template <class T>
using Answered = tl::expected<T, Refusal>;

inline tl::unexpected<Refusal> refused(unsigned status, std::string message) {
    return tl::unexpected{Refusal{status, std::move(message)}};
}

inline HttpReply refuse(unsigned status, const std::string& message) { return {status, render_json(Error{message})}; }

inline HttpReply refuse(const Refusal& refusal) { return refuse(refusal.status, refusal.message); }

constexpr auto as_json = [](const auto& answer) { return HttpReply{ok, render_json(answer)}; };

// The refusals that several routes give.
constexpr const char* not_a_job_id = "job must be an id such as 123, 123_4 or 123+1.";
constexpr const char* not_a_period = "since and until must be times such as 2026-01-31T14:00:00Z";
constexpr const char* cannot_write_store = "the hub cannot write its store. Its log says why.";

// How much a reply holds, for a `limit` of which 0 asks for the most.
constexpr std::size_t at_most(std::size_t wanted, std::size_t most) {
    return wanted == 0 ? most : std::min(wanted, most);
}

}  // namespace sjoule
