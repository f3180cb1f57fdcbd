#include "support/redfish_server.hpp"

#include <microhttpd.h>
#include <netinet/in.h>

#include <atomic>
#include <map>
#include <mutex>
#include <stdexcept>

#include "core/system/command.hpp"
#include "core/system/file.hpp"

namespace sjoule::test {
namespace {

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

    Reply reply_to(MHD_Connection* connection, const char* path) {
        ++requests;
        if (!is_logged_in(connection)) return {401, "{}", ""};
        const std::scoped_lock lock{mutex};
        const auto page = pages.find(path);
        return page == pages.end() ? Reply{404, "{}", ""} : page->second();
    }

    static MHD_Result count_connection(void* state, const sockaddr*, socklen_t) {
        ++static_cast<State*>(state)->connections;
        return MHD_YES;
    }

    static MHD_Result answer(void* state, MHD_Connection* connection, const char* path, const char*, const char*,
                             const char*, std::size_t*, void** begun) {
        // A reply to the first call would close the connection.
        if (std::exchange(*begun, state) == nullptr) return MHD_YES;
        Reply reply = static_cast<State*>(state)->reply_to(connection, path);
        auto* response = MHD_create_response_from_buffer(reply.body.size(), reply.body.data(), MHD_RESPMEM_MUST_COPY);
        if (!reply.location.empty()) MHD_add_response_header(response, "Location", reply.location.c_str());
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

void RedfishServer::serve(const std::string& path, std::function<Reply()> reply) {
    const std::scoped_lock lock{state_->mutex};
    state_->pages[path] = std::move(reply);
}

void RedfishServer::put(const std::string& path, const std::string& json) {
    serve(path, [json] { return Reply{200, json, ""}; });
}

}  // namespace sjoule::test
