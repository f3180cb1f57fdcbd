#include "api/http/http_server.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <netdb.h>

#include <array>
#include <mutex>

#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "core/system/log.hpp"
#include "core/system/pending_connections.hpp"

namespace sjoule {

struct HttpServer::State {
    Handler handler;
    std::mutex mutex{};
    PendingConnections pending{{.per_address = 128, .total = 768, .grace = 250ms}};
};

namespace {

constexpr unsigned most_connections = 1024;
constexpr unsigned most_connections_from_an_address = 256;
constexpr unsigned idle_seconds = 5;

// An int before libmicrohttpd 0.9.71, and an enum since.
using MhdResult = decltype(MHD_queue_response(nullptr, 0, nullptr));

// A connection is pending until its next request is whole, since a slow sender never reaches the idle time-out.
struct Client {
    HttpServer::State& server;
    Descriptor socket;  // A copy, which cannot come to mean another connection.
    std::string address;
    std::optional<PendingConnections::Id> pending_id{};

    void wait() {
        const std::scoped_lock lock{server.mutex};
        const auto hang_up = [this] { shutdown(socket.get(), SHUT_RDWR); };
        if (pending_id) return;
        pending_id = server.pending.add(address, mono_now(), hang_up);
        if (!pending_id) hang_up();
    }

    void stop_waiting() {
        const std::scoped_lock lock{server.mutex};
        server.pending.remove(std::exchange(pending_id, {}).value_or(0));
    }
};

Client* client_of(MHD_Connection* connection) {
    return static_cast<Client*>(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context);
}

void note_connection(void* server, MHD_Connection* connection, void** context, MHD_ConnectionNotificationCode code) {
    if (code != MHD_CONNECTION_NOTIFY_STARTED) {
        const std::unique_ptr<Client> client{static_cast<Client*>(std::exchange(*context, nullptr))};
        if (client) client->stop_waiting();
        return;
    }
    const int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    const sockaddr* peer = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    std::array<char, NI_MAXHOST> host{};
    getnameinfo(peer, peer->sa_family == AF_INET6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_in), host.data(),
                host.size(), nullptr, 0, NI_NUMERICHOST);
    auto* client = new Client{*static_cast<HttpServer::State*>(server), Descriptor{fcntl(socket, F_DUPFD_CLOEXEC, 0)},
                              host.data()};
    *context = client;
    client->wait();
}

// A repeated argument becomes a list, so that none of its values is lost unseen.
MhdResult collect_argument(void* request, MHD_ValueKind, const char* key, const char* value) {
    const auto [entry, is_first] = static_cast<HttpRequest*>(request)->query.try_emplace(key);
    if (!is_first) entry->second += ',';
    entry->second += value != nullptr ? value : "";
    return MHD_YES;
}

// A repeated header becomes a list, so that a forged one cannot hide behind a proxy's own.
MhdResult collect_header(void* request, MHD_ValueKind, const char* name, const char* value) {
    const auto [entry, is_first] = static_cast<HttpRequest*>(request)->headers.try_emplace(lower_case(name));
    if (!is_first) entry->second += entry->first == "cookie" ? "; " : ", ";
    entry->second += value != nullptr ? value : "";
    return MHD_YES;
}

HttpReply reply_to(const HttpServer::Handler& handler, MHD_Connection* connection, const char* path,
                   std::string_view method, std::string body) {
    if (method != (body.empty() ? "GET" : "POST"))
        return {MHD_HTTP_METHOD_NOT_ALLOWED, R"({"error":"only GET, and POST with a body, are served"})"};
    try {
        HttpRequest request{path, {}, std::move(body)};
        MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, collect_argument, &request);
        MHD_get_connection_values(connection, MHD_HEADER_KIND, collect_header, &request);
        return handler(request);
    } catch (const std::exception& error) {
        log_line(std::string{"a request failed: "} + error.what());
        return {MHD_HTTP_INTERNAL_SERVER_ERROR, R"({"error":"the hub failed. Its log says why."})"};
    }
}

void finish_request(void*, MHD_Connection* connection, void** state, MHD_RequestTerminationCode how) {
    if (Client* client = client_of(connection); client != nullptr && how == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        client->wait();
    delete static_cast<std::string*>(std::exchange(*state, nullptr));
}

MhdResult send_reply(MHD_Connection* connection, HttpReply reply) {
    MHD_Response* response =
        MHD_create_response_from_buffer(reply.body.size(), reply.body.data(), MHD_RESPMEM_MUST_COPY);
    if (response == nullptr) return MHD_NO;
    reply.headers.emplace("Content-Type", reply.content_type);
    reply.headers.emplace("Cache-Control", "no-store");
    reply.headers.emplace("X-Content-Type-Options", "nosniff");
    for (const auto& [name, value] : reply.headers) MHD_add_response_header(response, name.c_str(), value.c_str());
    const MhdResult result = MHD_queue_response(connection, reply.status, response);
    MHD_destroy_response(response);
    return result;
}

// A body that states no length is cut off when it passes the limit.
bool states_too_large_a_body(MHD_Connection* connection) {
    const char* length = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length != nullptr && parse_integer<std::uint64_t>(length) > largest_http_body;
}

MhdResult serve(void* handler, MHD_Connection* connection, const char* path, const char* method, const char*,
                const char* data, std::size_t* data_size, void** state) {
    // A POST comes in three stages: its headers, each piece of its body, and its end.
    auto* body = static_cast<std::string*>(*state);
    if (body == nullptr && std::string_view{method} == "POST") {
        constexpr unsigned content_too_large = 413;
        if (states_too_large_a_body(connection))
            return send_reply(connection, {content_too_large, R"({"error":"the body is over the limit of 1 MiB."})"});
        *state = new (std::nothrow) std::string;
        return *state != nullptr ? MHD_YES : MHD_NO;
    }
    if (body != nullptr && *data_size > 0) {
        if (body->size() + *data_size > largest_http_body) return MHD_NO;
        body->append(data, std::exchange(*data_size, 0));
        return MHD_YES;
    }
    if (Client* client = client_of(connection)) client->stop_waiting();
    return send_reply(connection, reply_to(*static_cast<const HttpServer::Handler*>(handler), connection, path, method,
                                           body != nullptr ? std::move(*body) : ""));
}

}  // namespace

bool is_loopback(const std::string& address) {
    in_addr four{};
    in6_addr six{};
    if (inet_pton(AF_INET, address.c_str(), &four) == 1) return ntohl(four.s_addr) >> 24U == IN_LOOPBACKNET;
    return inet_pton(AF_INET6, address.c_str(), &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six);
}

HttpServer::HttpServer(Handler handler) : state_{new State{std::move(handler)}} {}

HttpServer::~HttpServer() {
    if (daemon_ != nullptr) MHD_stop_daemon(daemon_);
}

Result<int> HttpServer::listen(const std::string& address, int port) {
    const std::string action = "cannot listen on " + address + " port " + std::to_string(port);
    addrinfo hints{};
    hints.ai_flags = AI_NUMERICHOST | AI_PASSIVE;
    hints.ai_socktype = SOCK_STREAM;
    addrinfo* found = nullptr;
    if (getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) {
        return fail(action + ": the setting must be a numeric address");
    }
    // poll, since the agents' connections take descriptors past the reach of select.
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD;
    if (found->ai_family == AF_INET6) flags |= MHD_USE_DUAL_STACK;
    daemon_ = MHD_start_daemon(flags, static_cast<std::uint16_t>(port), nullptr, nullptr, serve, &state_->handler,
                               MHD_OPTION_SOCK_ADDR, found->ai_addr, MHD_OPTION_CONNECTION_LIMIT, most_connections,
                               MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds, MHD_OPTION_NOTIFY_COMPLETED, finish_request,
                               nullptr, MHD_OPTION_PER_IP_CONNECTION_LIMIT, most_connections_from_an_address,
                               MHD_OPTION_NOTIFY_CONNECTION, note_connection, state_.get(), MHD_OPTION_END);
    const Error error = system_error(action);
    freeaddrinfo(found);
    if (daemon_ == nullptr) return fail(error);
    return MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_BIND_PORT)->port;
}

}  // namespace sjoule
