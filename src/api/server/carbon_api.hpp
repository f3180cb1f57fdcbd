#pragma once

#include "api/server/lookup.hpp"

namespace sjoule {

// The routes for intensities and forecasts, which anyone who is known may read.
Answered<HttpReply> answer_intensities(const HttpRequest& http, const CarbonSettings& carbon, Lookup& lookup);

}  // namespace sjoule
