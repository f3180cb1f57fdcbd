#pragma once

#include "hub/lookup.hpp"

namespace sjoule {

// The routes for intensities and forecasts, which anyone who is known may read.
Answered<HttpReply> answer_intensities(const HttpRequest& http, const CarbonSettings& carbon, Lookup& lookup);

}  // namespace sjoule
