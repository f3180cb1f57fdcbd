#pragma once

#include <atomic>

#include "api/http/http.hpp"
#include "link/protocol/signer.hpp"
#include "settings/settings.hpp"

namespace sjoule {

// Fails only if no reply came that hub.user has signed. A refusal is a reply.
Result<HttpReply> ask_hub(const HubSettings& hub, const Signer& signer, const HttpRequest& request, Duration timeout);

// To a site's own address, through that proxy if any, and no redirection. Any status but 2xx is a failure.
Result<> post_json(const std::string& url, const std::string& proxy, const std::string& body, Duration timeout);

// From an outside service, through the environment's proxy and no redirection.
Result<HttpReply> download(const std::string& url, const std::vector<std::string>& header_lines, Duration timeout,
                           const std::atomic<bool>& abandon);

}  // namespace sjoule
