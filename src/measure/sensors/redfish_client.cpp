#include "measure/sensors/redfish_client.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/model/text.hpp"
#include "core/system/shared_library.hpp"

namespace sjoule::redfish {
namespace {

constexpr std::string_view scheme = "https://";
constexpr auto largest_reply = static_cast<std::size_t>(bytes_per_mib);
constexpr Duration reply_timeout = 8s;
constexpr int most_redirects = 3;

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
                          "certificate, and put the name that it bears in redfish.url");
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

struct Client::Curl {
    Api api;
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers{
        api.curl_slist_append(nullptr, "Accept: application/json"), api.curl_slist_free_all};
    std::unique_ptr<CURL, void (*)(CURL*)> handle{api.curl_easy_init(), api.curl_easy_cleanup};

    template <class Value>
    bool set(CURLoption option, Value value) {
        return api.curl_easy_setopt(handle.get(), option, value) == CURLE_OK;
    }
};

Client::Client(std::string origin, std::unique_ptr<Curl> curl) : origin_{std::move(origin)}, curl_{std::move(curl)} {}

Client::~Client() = default;

std::unique_ptr<Client> Client::create(std::string origin, const RedfishSettings& settings) {
    Api api{SharedLibrary{"libcurl.so.4"}};
    if (!api.library.complete()) api = Api{SharedLibrary{"libcurl-gnutls.so.4"}};
    if (!api.library.complete() || api.curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) return nullptr;
    auto curl = std::make_unique<Curl>(api);
    if (!curl->handle) return nullptr;
    curl->set(CURLOPT_HTTPHEADER, curl->headers.get());
    // A Redfish session would hold one of the BMC's few places, and can expire.
    curl->set(CURLOPT_HTTPAUTH, CURLAUTH_BASIC);
    curl->set(CURLOPT_USERNAME, settings.user.c_str());
    // Clusters often set https_proxy.
    curl->set(CURLOPT_PROXY, "");
    curl->set(CURLOPT_NOSIGNAL, 1L);
    curl->set(CURLOPT_TIMEOUT_MS, static_cast<long>(reply_timeout / 1ms));
    curl->set(CURLOPT_WRITEFUNCTION, append_within_limit);
    if (!settings.ca_file.empty()) {
        if (!curl->set(CURLOPT_CAINFO, settings.ca_file.c_str())) return nullptr;
        // The system's signers would otherwise be trusted as well.
        curl->set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    }
    return std::unique_ptr<Client>{new Client{std::move(origin), std::move(curl)}};
}

void Client::use_password(const std::string& password) { curl_->set(CURLOPT_PASSWORD, password.c_str()); }

std::optional<std::string> Client::path_of(std::string_view link) const {
    if (origin_of(link) == origin_) link.remove_prefix(std::min(link.find('/', scheme.size()), link.size()));
    if (!link.starts_with('/') || link.starts_with("//")) return std::nullopt;
    return std::string{link.substr(0, link.find('#'))};
}

BmcResult<std::optional<Page>> Client::get(const std::string& link) {
    const Api& api = curl_->api;
    std::string next = link;
    // libcurl cannot be told to follow redirects on one host only.
    for (int redirects = 0; redirects <= most_redirects; ++redirects) {
        const auto path = path_of(next);
        if (!path) {
            return no_reading(subject() +
                              " points to another host, which is not followed. Set redfish.url to the node's own BMC, "
                              "or set redfish.chassis");
        }
        Page page{*path, ""};
        curl_->set(CURLOPT_URL, (origin_ + page.path).c_str());
        curl_->set(CURLOPT_WRITEDATA, &page.json);
        if (const CURLcode code = api.curl_easy_perform(curl_->handle.get()); code != CURLE_OK) {
            return transfer_fault(api, code, subject());
        }
        long status = 0;
        const char* redirect = nullptr;
        api.curl_easy_getinfo(curl_->handle.get(), CURLINFO_RESPONSE_CODE, &status);
        api.curl_easy_getinfo(curl_->handle.get(), CURLINFO_REDIRECT_URL, &redirect);
        if (status == 200) return page;
        if (status == 404 || status == 501) return std::nullopt;
        if (redirect == nullptr) return status_fault(status, subject());
        next = without_login(redirect);
    }
    return no_reading(subject() + " redirects without end. Check redfish.url");
}

}  // namespace sjoule::redfish
