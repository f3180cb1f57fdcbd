#include "support/redfish_server.hpp"

#include <microhttpd.h>
#include <netinet/in.h>

#include <atomic>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>
#include <stdexcept>

#include "core/system/command.hpp"
#include "core/system/file.hpp"

namespace sjoule::test {
namespace {

const std::string sessions_path = "/redfish/v1/SessionService/Sessions";

bool is_logged_in(MHD_Connection* connection) {
    char* password = nullptr;
    char* user = MHD_basic_auth_get_username_password(connection, &password);
    const bool right = user != nullptr && password != nullptr && std::string_view{user} == "sjoule" &&
                       std::string_view{password} == RedfishServer::password;
    MHD_free(user);
    MHD_free(password);
    return right;
}

}  // namespace

struct RedfishServer::State {
    std::string key;
    std::string certificate;
    std::mutex mutex;
    std::map<std::string, std::function<Reply()>> pages;
    std::atomic<int> connections = 0;
    std::atomic<int> requests = 0;
    MHD_Daemon* daemon = nullptr;

    std::function<Reply(const std::string&)> others = [](const std::string&) { return Reply{404, "{}", ""}; };
    std::set<std::string> sessions;
    int logins = 0;
    bool offers_sessions = true;

    Reply log_in(const std::string& body) {
        if (!offers_sessions) return {405, "{}", ""};
        ++logins;
        if (nlohmann::json::parse(body, nullptr, false) !=
            nlohmann::json{{"UserName", "sjoule"}, {"Password", password}})
            return {401, "{}", ""};
        return {201, "{}", *sessions.insert(sessions_path + "/" + std::to_string(logins)).first};
    }

    Reply reply_to(MHD_Connection* connection, std::string_view method, const std::string& path,
                   const std::string& body) {
        ++requests;
        const std::scoped_lock lock{mutex};
        if (method == "POST" && path == sessions_path) return log_in(body);
        // A session's token is its path here.
        const char* token = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "X-Auth-Token");
        if (MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Authorization") != nullptr) ++logins;
        if (token != nullptr ? !sessions.contains(token) : !is_logged_in(connection)) return {401, "{}", ""};
        if (method == "DELETE") return {sessions.erase(path) > 0 ? 204U : 404U, "", ""};
        if (method != "GET") return {405, "{}", ""};
        const auto page = pages.find(path);
        return page == pages.end() ? others(path) : page->second();
    }

    static MHD_Result count_connection(void* state, const sockaddr*, socklen_t) {
        ++static_cast<State*>(state)->connections;
        return MHD_YES;
    }

    static MHD_Result answer(void* state, MHD_Connection* connection, const char* path, const char* method, const char*,
                             const char* data, std::size_t* size, void** begun) {
        // A reply to the first call would close the connection.
        if (*begun == nullptr) {
            *begun = new std::string;
            return MHD_YES;
        }
        if (*size > 0) {
            static_cast<std::string*>(*begun)->append(data, std::exchange(*size, 0));
            return MHD_YES;
        }
        const std::unique_ptr<std::string> body{static_cast<std::string*>(std::exchange(*begun, nullptr))};
        std::string target = path;
        if (const char* skip = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "$skip"))
            (target += "?$skip=") += skip;
        Reply reply = static_cast<State*>(state)->reply_to(connection, method, target, *body);
        auto* response = MHD_create_response_from_buffer(reply.body.size(), reply.body.data(), MHD_RESPMEM_MUST_COPY);
        if (!reply.location.empty()) MHD_add_response_header(response, "Location", reply.location.c_str());
        if (reply.status == 201) MHD_add_response_header(response, "X-Auth-Token", reply.location.c_str());
        const MHD_Result queued = MHD_queue_response(connection, reply.status, response);
        MHD_destroy_response(response);
        return queued;
    }
};

RedfishServer::RedfishServer(const std::string& certified_name) : state_{std::make_unique<State>()} {
    const auto made = run_command({{"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                                    "-nodes", "-subj", "/CN=test BMC", "-addext", "subjectAltName=" + certified_name,
                                    "-keyout", folder_ / "key", "-out", certificate()},
                                   {},
                                   60s},
                                  std::atomic<bool>{false});
    if (!made) throw std::runtime_error{made.error().message};
    state_->key = read_file(folder_ / "key").value();
    state_->certificate = read_file(certificate()).value();
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    state_->daemon =
        MHD_start_daemon(MHD_USE_TLS | MHD_USE_AUTO_INTERNAL_THREAD, 0, State::count_connection, state_.get(),
                         State::answer, state_.get(), MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_HTTPS_MEM_KEY,
                         state_->key.c_str(), MHD_OPTION_HTTPS_MEM_CERT, state_->certificate.c_str(), MHD_OPTION_END);
    if (state_->daemon == nullptr) throw std::runtime_error{"the Redfish server did not start"};
}

RedfishServer::~RedfishServer() { MHD_stop_daemon(state_->daemon); }

std::string RedfishServer::url() const {
    return "https://127.0.0.1:" + std::to_string(MHD_get_daemon_info(state_->daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
}

int RedfishServer::connections() const { return state_->connections; }

int RedfishServer::requests() const { return state_->requests; }

int RedfishServer::logins() const {
    const std::scoped_lock lock{state_->mutex};
    return state_->logins;
}

int RedfishServer::open_sessions() const {
    const std::scoped_lock lock{state_->mutex};
    return static_cast<int>(state_->sessions.size());
}

// The commands are those that docs/meters.md gives.
std::string RedfishServer::key_hash() const {
    const std::string script =
        R"(openssl x509 -pubkey -noout <"$0" | openssl pkey -pubin -outform der | openssl sha256 -binary | base64)";
    const std::string hash =
        run_command({{"sh", "-c", script, certificate()}, {"PATH=/usr/bin:/bin"}, 60s}, false).value();
    return "sha256//" + hash.substr(0, hash.find('\n'));
}

void RedfishServer::offer_sessions(bool offered) {
    const std::scoped_lock lock{state_->mutex};
    state_->offers_sessions = offered;
}

void RedfishServer::end_sessions() {
    const std::scoped_lock lock{state_->mutex};
    state_->sessions.clear();
}

void RedfishServer::serve_others(std::function<Reply(const std::string& path)> reply) {
    const std::scoped_lock lock{state_->mutex};
    state_->others = std::move(reply);
}

void RedfishServer::serve(const std::string& path, std::function<Reply()> reply) {
    const std::scoped_lock lock{state_->mutex};
    state_->pages[path] = std::move(reply);
}

void RedfishServer::put(const std::string& path, const std::string& json) {
    serve(path, [json] { return Reply{200, json, ""}; });
}

}  // namespace sjoule::test
