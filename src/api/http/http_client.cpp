#include "api/http/http_client.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <functional>
#include <memory>
#include <thread>

#include "core/model/text.hpp"
#include "core/system/clock.hpp"

namespace sjoule {
namespace {

std::size_t append(char* data, std::size_t size, std::size_t count, void* body) {
    static_cast<std::string*>(body)->append(data, size * count);
    return size * count;
}

std::size_t keep_retry_after(char* data, std::size_t size, std::size_t count, void* into) {
    constexpr std::string_view name = "retry-after:";
    const std::string line = lower_case({data, size * count});
    if (line.starts_with(name)) *static_cast<std::string*>(into) = trim(std::string_view{line}.substr(name.size()));
    return size * count;
}

int stops(void* abandon, curl_off_t, curl_off_t bytes, curl_off_t, curl_off_t) {
    constexpr curl_off_t most_bytes = 16 * bytes_per_mib;
    return *static_cast<const std::atomic<bool>*>(abandon) || bytes > most_bytes ? 1 : 0;
}

using Exchanged = tl::expected<HttpReply, CURLcode>;

// libcurl's own text, which lacks the address.
Error error_of(CURLcode code) { return {curl_easy_strerror(code)}; }

bool was_hung_up_on(const Exchanged& reply) {
    return !reply && (reply.error() == CURLE_GOT_NOTHING || reply.error() == CURLE_RECV_ERROR ||
                      reply.error() == CURLE_SEND_ERROR);
}

// A POST if there is a body.
Exchanged exchange(const std::string& url, const std::vector<std::string>& header_lines, const std::string& body,
                   Duration timeout, const std::function<void(CURL*)>& adjust = {}) {
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers{nullptr, curl_slist_free_all};
    for (const std::string& line : header_lines) headers.reset(curl_slist_append(headers.release(), line.c_str()));
    const std::unique_ptr<CURL, void (*)(CURL*)> curl{curl_easy_init(), curl_easy_cleanup};
    if (!curl) return tl::unexpected{CURLE_FAILED_INIT};
    HttpReply reply;
    curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
    curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, headers.get());
    if (!body.empty()) {
        curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDS, body.data());
        curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDSIZE, static_cast<long>(body.size()));
    }
    // Clusters often set http_proxy, and a credential is for the hub alone.
    curl_easy_setopt(curl.get(), CURLOPT_PROXY, "");
    curl_easy_setopt(curl.get(), CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT_MS, static_cast<long>(timeout / 1ms));
    curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, append);
    curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &reply.body);
    if (adjust) adjust(curl.get());
    if (const CURLcode code = curl_easy_perform(curl.get()); code != CURLE_OK) return tl::unexpected{code};
    long status = 0;
    curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
    reply.status = static_cast<unsigned>(status);
    return reply;
}

// A crowded hub hangs up on newcomers for a moment. Every try has the same credential, which munged accepts once, so a
// request that did arrive is not carried out twice.
Exchanged exchange_with_crowded_hub(const std::string& url, const std::vector<std::string>& header_lines,
                                    const std::string& body, Duration timeout) {
    constexpr unsigned credential_refused = 401;
    constexpr Duration retry_period = 5s;
    constexpr Duration pause = 100ms;
    const MonoTime start = mono_now();
    const auto left = [&](Duration limit) -> Duration { return start + limit - mono_now(); };
    Exchanged first = exchange(url, header_lines, body, timeout);
    while (was_hung_up_on(first) && left(std::min(timeout, retry_period)) > 2 * pause) {
        std::this_thread::sleep_for(pause);
        Exchanged again = exchange(url, header_lines, body, std::max(left(timeout), pause));
        if (again && again->status == credential_refused) break;
        if (!was_hung_up_on(again)) return again;
    }
    return first;
}

Result<HttpReply> sign_and_ask(const HubAddress& hub, const Signer& signer, const HttpRequest& request,
                               Duration timeout) {
    const auto credential = signer.sign(request.purpose(), request.signed_content());
    if (!credential) return fail("cannot prove to the hub who you are. " + credential.error().message);

    const std::string address = host_and_port(hub.host, hub.http_port);
    std::vector headers{fmt::format("Authorization: {}{}", authorization_scheme, *credential)};
    if (!request.body.empty()) headers.emplace_back("Content-Type: application/octet-stream");
    return exchange_with_crowded_hub("http://" + address + request.target(), headers, request.body, timeout)
        .map_error([&](CURLcode code) {
            return Error{fmt::format("the hub at {} did not answer ({})", address, error_of(code).message)};
        });
}

}  // namespace

Result<HttpReply> ask_hub(const HubAddress& hub, const Signer& signer, const HttpRequest& request, Duration timeout) {
    constexpr unsigned too_many_at_once = 429;
    const MonoTime deadline = mono_now() + timeout;
    auto reply = sign_and_ask(hub, signer, request, timeout);
    // One of a user's many parallel commands waits its turn here, where that costs the hub nothing.
    for (Duration pause = 200ms; reply && reply->status == too_many_at_once && mono_now() + 2 * pause < deadline;
         pause = std::min<Duration>(2 * pause, 2s)) {
        std::this_thread::sleep_for(pause);
        reply = sign_and_ask(hub, signer, request, std::max<Duration>(deadline - mono_now(), pause));
    }
    return reply;
}

Result<HttpReply> download(const std::string& url, const std::vector<std::string>& header_lines, Duration timeout,
                           const std::atomic<bool>& abandon) {
    std::string retry_after;
    auto reply = exchange(url, header_lines, "", timeout, [&](CURL* curl) {
        // Plain HTTP is only for a mirror nearby, which a proxy would not reach.
        if (url.starts_with("https:")) curl_easy_setopt(curl, CURLOPT_PROXY, nullptr);
        curl_easy_setopt(curl, CURLOPT_USERAGENT, "sjoule");
        curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, keep_retry_after);
        curl_easy_setopt(curl, CURLOPT_HEADERDATA, &retry_after);
        curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
        curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, stops);
        curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &abandon);
    });
    if (reply) reply->headers["retry-after"] = retry_after;
    return std::move(reply).map_error(error_of);
}

Result<> post_json(const std::string& url, const std::string& body, Duration timeout) {
    return exchange(url, {"Content-Type: application/json", "Expect:"}, body, timeout)
        .map_error(error_of)
        .and_then([](const HttpReply& reply) {
            return reply.status / 100 == 2 ? Result<>{} : fail(fmt::format("it answered with status {}", reply.status));
        });
}

}  // namespace sjoule
