#pragma once

#include "render/json.hpp"
#include "wire/http.hpp"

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

}  // namespace sjoule
