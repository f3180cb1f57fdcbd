#pragma once

#include "settings/settings.hpp"
#include "wire/http.hpp"
#include "wire/signer.hpp"

namespace sjoule {

// Fails only if no reply came. A refusal is a reply.
Result<HttpReply> ask_hub(const HubAddress& hub, const Signer& signer, const HttpRequest& request, Duration timeout);

}  // namespace sjoule
