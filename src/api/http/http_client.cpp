#include "api/http/http_client.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <functional>
#include <memory>
#include <thread>

#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/identity.hpp"

namespace sjoule {
namespace {

std::size_t append(char* data, std::size_t size, std::size_t count, void* body) {
    static_cast<std::string*>(body)->append(data, size * count);
    return size * count;
}

std::size_t keep_known_header(char* data, std::size_t size, std::size_t count, void* reply) {
    const std::string_view line{data, size * count};
    const std::string name = lower_case(line.substr(0, line.find(':')));
    if (name.size() < line.size() && (name == "retry-after" || name == reply_signature_header))
        static_cast<HttpReply*>(reply)->headers[name] = trim(line.substr(name.size() + 1));
    return line.size();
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
    curl_easy_setopt(curl.get(), CURLOPT_HEADERFUNCTION, keep_known_header);
    curl_easy_setopt(curl.get(), CURLOPT_HEADERDATA, &reply);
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

// Why the reply is not the hub's.
Result<> check_signature(const HttpReply& reply, const std::string& authorization, const std::string& hub_user,
                         const Signer& signer) {
    const auto signature = reply.headers.find(reply_signature_header);
    if (signature == reply.headers.end()) {
        return fail(
            fmt::format("it has status {} and no signature. Check that sjoule-hub and munged run there, and that the "
                        "hub is as new as this sjoule",
                        reply.status));
    }
    const auto uid = signer.verify(signature->second, reply_purpose, signed_content_of(reply, authorization));
    if (!uid) return fail(uid.error().message + ". Check that both hosts have the same MUNGE key and time");
    if (uid_of_user(hub_user) == *uid) return {};
    return fail(fmt::format("uid {} signed it, and hub.user is {}{}. If that uid is the hub's, set hub.user to it",
                            *uid, hub_user, uid_of_user(hub_user) ? "" : ", a login that this host does not know"));
}

Result<HttpReply> sign_and_ask(const HubSettings& hub, const Signer& signer, const HttpRequest& request,
                               Duration timeout) {
    const auto credential = signer.sign(request.purpose(), request.signed_content());
    if (!credential) return fail("cannot prove to the hub who you are. " + credential.error().message);

    const std::string address = host_and_port(hub.address.host, hub.address.http_port);
    const std::string authorization = std::string{authorization_scheme} + *credential;
    std::vector headers{"Authorization: " + authorization};
    if (!request.body.empty()) headers.emplace_back("Content-Type: application/octet-stream");
    auto reply = exchange_with_crowded_hub("http://" + address + request.target(), headers, request.body, timeout);
    if (!reply) return fail(fmt::format("the hub at {} did not answer ({})", address, error_of(reply.error()).message));
    // The HTTP library refuses these itself, so the hub cannot sign the reply.
    constexpr unsigned target_too_long = 414;
    constexpr unsigned headers_too_long = 431;
    if (reply->status == target_too_long || reply->status == headers_too_long)
        return fail("the request is over the hub's limit of about 30 KiB. Give fewer or shorter ids, names and texts.");
    if (const auto checked = check_signature(*reply, authorization, hub.user, signer); !checked)
        return fail(fmt::format("the reply from {} may not come from the hub, so it is refused: {}", address,
                                checked.error().message));
    return std::move(*reply);
}

}  // namespace

Result<HttpReply> ask_hub(const HubSettings& hub, const Signer& signer, const HttpRequest& request, Duration timeout) {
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
    auto reply = exchange(url, header_lines, "", timeout, [&](CURL* curl) {
        // Plain HTTP is only for a mirror nearby, which a proxy would not reach.
        if (url.starts_with("https:")) curl_easy_setopt(curl, CURLOPT_PROXY, nullptr);
        curl_easy_setopt(curl, CURLOPT_USERAGENT, "sjoule");
        curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
        curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, stops);
        curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &abandon);
    });
    if (reply) reply->headers.try_emplace("retry-after");
    return std::move(reply).map_error(error_of);
}

Result<> post_json(const std::string& url, const std::string& proxy, const std::string& body, Duration timeout) {
    const auto use_proxy = [&](CURL* curl) {
        curl_easy_setopt(curl, CURLOPT_PROXY, proxy.c_str());
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "");
    };
    return exchange(url, {"Content-Type: application/json", "Expect:"}, body, timeout, use_proxy)
        .map_error(error_of)
        .and_then([](const HttpReply& reply) {
            return reply.status / 100 == 2 ? Result<>{} : fail(fmt::format("it answered with status {}", reply.status));
        });
}

}  // namespace sjoule
