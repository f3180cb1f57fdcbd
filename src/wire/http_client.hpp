#pragma once

#include "settings/settings.hpp"
#include "wire/http.hpp"
#include "wire/signer.hpp"

namespace sjoule {

// Fails only if no reply came. A refusal is a reply.
Result<HttpReply> ask_hub(const HubAddress& hub, const Signer& signer, const HttpRequest& request, Duration timeout);

// To a site's own address, through no proxy and no redirection. Any status but 2xx is a failure.
Result<> post_json(const std::string& url, const std::string& body, Duration timeout);

}  // namespace sjoule
