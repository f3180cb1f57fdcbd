#include "wire/http_client.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <memory>

namespace sjoule {
namespace {

std::size_t append(char* data, std::size_t size, std::size_t count, void* body) {
    static_cast<std::string*>(body)->append(data, size * count);
    return size * count;
}

}  // namespace

Result<HttpReply> ask_hub(const HubAddress& hub, const Signer& signer, const HttpRequest& request, Duration timeout) {
    const std::string target = request.target();
    const auto credential = signer.sign(http_purpose, target);
    if (!credential) return fail("cannot prove to the hub who you are. " + credential.error().message);

    const std::string host = hub.host.find(':') == std::string::npos ? hub.host : "[" + hub.host + "]";
    const std::string url = fmt::format("http://{}:{}{}", host, hub.http_port, target);
    const std::string header = fmt::format("Authorization: {}{}", authorization_scheme, *credential);
    const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers{curl_slist_append(nullptr, header.c_str()),
                                                                     curl_slist_free_all};
    const std::unique_ptr<CURL, void (*)(CURL*)> curl{curl_easy_init(), curl_easy_cleanup};
    if (!curl) return fail("libcurl did not start");
    HttpReply reply;
    curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
    curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, headers.get());
    // Clusters often set http_proxy, and the credential is for the hub alone.
    curl_easy_setopt(curl.get(), CURLOPT_PROXY, "");
    curl_easy_setopt(curl.get(), CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT_MS, static_cast<long>(timeout / 1ms));
    curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, append);
    curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &reply.json);
    if (const CURLcode code = curl_easy_perform(curl.get()); code != CURLE_OK) {
        return fail(fmt::format("the hub at {}:{} did not answer ({})", host, hub.http_port, curl_easy_strerror(code)));
    }
    long status = 0;
    curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
    reply.status = static_cast<unsigned>(status);
    return reply;
}

}  // namespace sjoule
