#include "measure/sensors/redfish_client.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/shared_library.hpp"
#include "measure/sensors/redfish_documents.hpp"

namespace sjoule::redfish {
namespace {

constexpr std::string_view scheme = "https://";
constexpr auto largest_reply = static_cast<std::size_t>(bytes_per_mib);
constexpr Duration reply_timeout = 8s;
constexpr int most_redirects = 3;
constexpr Duration logout_timeout = 2s;
constexpr Duration between_tries_for_a_session = 1h;

struct Api {
    SharedLibrary library;

    SJOULE_IMPORT(curl_global_init);
    SJOULE_IMPORT(curl_easy_init);
    SJOULE_IMPORT(curl_easy_cleanup);
    SJOULE_IMPORT(curl_easy_setopt);
    SJOULE_IMPORT(curl_easy_perform);
    SJOULE_IMPORT(curl_easy_getinfo);
    SJOULE_IMPORT(curl_easy_strerror);
    SJOULE_IMPORT(curl_slist_append);
    SJOULE_IMPORT(curl_slist_free_all);
};

std::size_t append_within_limit(char* data, std::size_t size, std::size_t count, void* into) {
    auto& body = *static_cast<std::string*>(into);
    if (body.size() + size * count > largest_reply) return 0;
    body.append(data, size * count);
    return size * count;
}

using Headers = std::map<std::string, std::string>;

std::size_t keep_header(char* data, std::size_t size, std::size_t count, void* into) {
    const std::string_view line{data, size * count};
    const auto colon = line.find(':');
    const std::string name = lower_case(line.substr(0, colon));
    if (colon != std::string_view::npos && (name == "x-auth-token" || name == "location"))
        (*static_cast<Headers*>(into))[name] = trim(line.substr(colon + 1));
    return line.size();
}

// libcurl writes our user and password into the target of a relative redirect.
std::string without_login(std::string url) {
    const auto at = url.rfind('@', url.find('/', scheme.size()));
    if (url.starts_with(scheme) && at != std::string::npos) url.erase(scheme.size(), at + 1 - scheme.size());
    return url;
}

tl::unexpected<BmcFault> transfer_fault(const Api& api, CURLcode code, const std::string& subject) {
    // libcurl before 7.62 gives 51 for a wrong name and 60 for an unknown signer; later ones give 60 for both.
    if (const int number = code; number == 51 || number == 60) {
        return no_reading("the certificate of " + subject +
                          " is not trusted, has expired or is for another name. Set redfish.ca_file to its signer's "
                          "certificate, and put the name that it bears in redfish.url. For a factory certificate, set "
                          "redfish.pinned_key instead");
    }
    if (code == CURLE_SSL_PINNEDPUBKEYNOTMATCH) {
        return no_reading("the key of " + subject +
                          " is not the one in redfish.pinned_key. If the BMC has a new certificate, pin its key. If "
                          "not, another host may be answering for it");
    }
    if (code == CURLE_SSL_CACERT_BADFILE) {
        return no_reading("cannot read the certificates to trust. Set redfish.ca_file to a file of them in PEM form");
    }
    if (code == CURLE_WRITE_ERROR) return no_reading(subject + " sent a reply of over 1 MiB. Check redfish.url");
    return passing_fault(
        fmt::format("{} does not answer ({}). Check redfish.url", subject, api.curl_easy_strerror(code)));
}

tl::unexpected<BmcFault> status_fault(long status, const std::string& subject) {
    if (status == 401 || status == 403) {
        return login_refused(fmt::format("{} refused the login (HTTP {}). Check redfish.user and redfish.password_file",
                                         subject, status));
    }
    return passing_fault(fmt::format("{} answers with HTTP {}. If that lasts, restart the BMC", subject, status));
}

}  // namespace

std::optional<std::string> origin_of(std::string_view url) {
    std::string origin = lower_case(url.substr(0, url.find('/', scheme.size())));
    if (origin.ends_with(":443")) origin.resize(origin.size() - 4);
    const bool plain =
        origin.starts_with(scheme) && origin.size() > scheme.size() &&
        origin.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_:[]", scheme.size()) == std::string::npos;
    return plain ? std::optional{origin} : std::nullopt;
}

struct Client::Reply {
    long status = 0;
    std::string body;
    Headers headers;
    std::string redirect;
};

struct Client::Curl {
    Api api;
    std::unique_ptr<CURL, void (*)(CURL*)> handle{api.curl_easy_init(), api.curl_easy_cleanup};

    template <class Value>
    bool set(CURLoption option, Value value) {
        return api.curl_easy_setopt(handle.get(), option, value) == CURLE_OK;
    }
};

Client::Client(std::string origin, std::string user, std::unique_ptr<Curl> curl)
    : origin_{std::move(origin)}, user_{std::move(user)}, curl_{std::move(curl)} {}

// A BMC has few places for sessions.
Client::~Client() {
    curl_->set(CURLOPT_TIMEOUT_MS, static_cast<long>(logout_timeout / 1ms));
    log_out();
}

std::unique_ptr<Client> Client::create(std::string origin, const RedfishSettings& settings) {
    Api api{SharedLibrary{"libcurl.so.4"}};
    if (!api.library.complete()) api = Api{SharedLibrary{"libcurl-gnutls.so.4"}};
    if (!api.library.complete() || api.curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) return nullptr;
    auto curl = std::make_unique<Curl>(api);
    if (!curl->handle) return nullptr;
    curl->set(CURLOPT_HTTPAUTH, CURLAUTH_BASIC);
    // Clusters often set https_proxy.
    curl->set(CURLOPT_PROXY, "");
    curl->set(CURLOPT_NOSIGNAL, 1L);
    curl->set(CURLOPT_TIMEOUT_MS, static_cast<long>(reply_timeout / 1ms));
    curl->set(CURLOPT_WRITEFUNCTION, append_within_limit);
    curl->set(CURLOPT_HEADERFUNCTION, keep_header);
    if (!settings.pinned_key.empty()) {
        // The key then stands for the signer and the name. libcurl checks it before it sends anything.
        if (!curl->set(CURLOPT_PINNEDPUBLICKEY, settings.pinned_key.c_str())) return nullptr;
        curl->set(CURLOPT_SSL_VERIFYPEER, 0L);
        curl->set(CURLOPT_SSL_VERIFYHOST, 0L);
    } else if (!settings.ca_file.empty()) {
        if (!curl->set(CURLOPT_CAINFO, settings.ca_file.c_str())) return nullptr;
        // The system's signers would otherwise be trusted as well.
        curl->set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    }
    return std::unique_ptr<Client>{new Client{std::move(origin), settings.user, std::move(curl)}};
}

void Client::use_password(const std::string& password) {
    if (password == password_) return;
    log_out();
    password_ = password;
    next_login_ = {};
}

BmcResult<Client::Reply> Client::send(const char* method, const std::string& path, const std::string& body) {
    const Api& api = curl_->api;
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers{nullptr, api.curl_slist_free_all};
    const auto add_header = [&](const std::string& line) {
        headers.reset(api.curl_slist_append(headers.release(), line.c_str()));
    };
    add_header("Accept: application/json");
    if (!token_.empty()) add_header("X-Auth-Token: " + token_);
    if (body.empty()) {
        curl_->set(CURLOPT_HTTPGET, 1L);
    } else {
        add_header("Content-Type: application/json");
        curl_->set(CURLOPT_POSTFIELDS, body.c_str());
    }
    const bool needs_password = token_.empty() && body.empty();
    curl_->set(CURLOPT_USERNAME, needs_password ? user_.c_str() : nullptr);
    curl_->set(CURLOPT_PASSWORD, needs_password ? password_.c_str() : nullptr);
    Reply reply;
    curl_->set(CURLOPT_CUSTOMREQUEST, method);
    curl_->set(CURLOPT_HTTPHEADER, headers.get());
    curl_->set(CURLOPT_URL, (origin_ + path).c_str());
    curl_->set(CURLOPT_WRITEDATA, &reply.body);
    curl_->set(CURLOPT_HEADERDATA, &reply.headers);
    if (const CURLcode code = api.curl_easy_perform(curl_->handle.get()); code != CURLE_OK)
        return transfer_fault(api, code, subject());
    const char* redirect = nullptr;
    api.curl_easy_getinfo(curl_->handle.get(), CURLINFO_RESPONSE_CODE, &reply.status);
    api.curl_easy_getinfo(curl_->handle.get(), CURLINFO_REDIRECT_URL, &redirect);
    if (redirect != nullptr) reply.redirect = without_login(redirect);
    return reply;
}

BmcResult<> Client::log_in() {
    const std::string sessions = "/redfish/v1/SessionService/Sessions";
    auto reply = send("POST", sessions, session_request(user_, password_));
    // iLO 4 redirects to the name with a slash.
    if (reply && path_of(reply->redirect) == sessions + "/")
        reply = send("POST", sessions + "/", session_request(user_, password_));
    if (!reply) return tl::unexpected{reply.error()};
    if (reply->status == 401) return status_fault(reply->status, subject());
    const std::string& token = reply->headers["x-auth-token"];
    if (reply->status / 100 == 2 && !token.empty() && printable(token) == token) {
        token_ = token;
        session_path_ = path_of(reply->headers["location"]).value_or("");
    } else {
        // It has no sessions, or no place for another.
        next_login_ = mono_now() + between_tries_for_a_session;
    }
    return {};
}

void Client::log_out() {
    if (!token_.empty() && !session_path_.empty()) std::ignore = send("DELETE", session_path_);
    token_.clear();
}

BmcResult<Client::Reply> Client::get_logged_in(const std::string& path) {
    if (!token_.empty()) {
        auto reply = send("GET", path);
        // A session expires, and does not outlast a restart of the BMC.
        if (!reply || reply->status != 401) return reply;
        token_.clear();
    }
    return (mono_now() < next_login_ ? BmcResult<>{} : log_in()).and_then([&] { return send("GET", path); });
}

std::optional<std::string> Client::path_of(std::string_view link) const {
    if (origin_of(link) == origin_) link.remove_prefix(std::min(link.find('/', scheme.size()), link.size()));
    if (!link.starts_with('/') || link.starts_with("//")) return std::nullopt;
    return std::string{link.substr(0, link.find('#'))};
}

BmcResult<std::optional<Page>> Client::get(const std::string& link) {
    std::string next = link;
    // libcurl cannot be told to follow redirects on one host only.
    for (int redirects = 0; redirects <= most_redirects; ++redirects) {
        const auto path = path_of(next);
        if (!path) {
            return no_reading(subject() +
                              " points to another host, which is not followed. Set redfish.url to the node's own BMC, "
                              "or set redfish.chassis");
        }
        auto reply = get_logged_in(*path);
        if (!reply) return tl::unexpected{reply.error()};
        if (reply->status == 200) {
            Page page{*path, std::move(reply->body)};
            if (on_page) on_page({std::string{path_of(link).value_or(*path)}, page.json});
            return page;
        }
        if (reply->status == 404 || reply->status == 501) return std::nullopt;
        if (reply->redirect.empty()) return status_fault(reply->status, subject());
        next = reply->redirect;
    }
    return no_reading(subject() + " redirects without end. Check redfish.url");
}

}  // namespace sjoule::redfish
