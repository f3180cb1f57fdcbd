#include "wire/http_server.hpp"

#include <microhttpd.h>
#include <netdb.h>

#include "system/file.hpp"
#include "system/log.hpp"

namespace sjoule {
namespace {

constexpr unsigned most_connections = 256;
constexpr unsigned idle_seconds = 5;

// An int before libmicrohttpd 0.9.71, and an enum since.
using Verdict = decltype(MHD_queue_response(nullptr, 0, nullptr));

Verdict collect_argument(void* request, MHD_ValueKind, const char* key, const char* value) {
    static_cast<HttpRequest*>(request)->query[key] = value != nullptr ? value : "";
    return MHD_YES;
}

HttpReply reply_to(const HttpServer::Handler& handler, MHD_Connection* connection, const char* path,
                   std::string_view method) {
    if (method != "GET") return {MHD_HTTP_METHOD_NOT_ALLOWED, R"({"error":"only GET is served"})"};
    try {
        HttpRequest request{path, {}};
        MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, collect_argument, &request);
        const char* authorization = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Authorization");
        return handler(request, authorization != nullptr ? authorization : "");
    } catch (const std::exception& error) {
        log_line(std::string{"a request failed: "} + error.what());
        return {MHD_HTTP_INTERNAL_SERVER_ERROR, R"({"error":"the hub failed. Its log says why."})"};
    }
}

Verdict serve(void* handler, MHD_Connection* connection, const char* path, const char* method, const char*, const char*,
              std::size_t*, void**) {
    HttpReply reply = reply_to(*static_cast<const HttpServer::Handler*>(handler), connection, path, method);
    MHD_Response* response =
        MHD_create_response_from_buffer(reply.json.size(), reply.json.data(), MHD_RESPMEM_MUST_COPY);
    if (response == nullptr) return MHD_NO;
    MHD_add_response_header(response, "Content-Type", "application/json");
    MHD_add_response_header(response, "Cache-Control", "no-store");
    const Verdict verdict = MHD_queue_response(connection, reply.status, response);
    MHD_destroy_response(response);
    return verdict;
}

}  // namespace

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
        return fail(action + ": hub.listen must be a numeric address");
    }
    // poll, since the agents' connections take descriptors past the reach of select.
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD;
    if (found->ai_family == AF_INET6) flags |= MHD_USE_DUAL_STACK;
    daemon_ = MHD_start_daemon(flags, static_cast<std::uint16_t>(port), nullptr, nullptr, serve, &handler_,
                               MHD_OPTION_SOCK_ADDR, found->ai_addr, MHD_OPTION_CONNECTION_LIMIT, most_connections,
                               MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds, MHD_OPTION_END);
    const Error error = system_error(action);
    freeaddrinfo(found);
    if (daemon_ == nullptr) return fail(error);
    return MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_BIND_PORT)->port;
}

}  // namespace sjoule
