#pragma once

#include <unistd.h>

#include "api/server/api.hpp"
#include "support/examples.hpp"
#include "support/munged.hpp"

namespace sjoule::test {

class Hub : public testing::Test {
protected:
    Hub() {
        port = loop.listen_tcp("127.0.0.1", 0, [this](const auto& stream) { agents.accept(stream); }).value();
        strict_port = loop.listen_tcp("127.0.0.1", 0, [this](const auto& stream) { strict.accept(stream); }).value();
        thread = std::thread{[this] { loop.run(); }};
    }

    ~Hub() override {
        loop.stop();
        thread.join();
    }

    [[nodiscard]] std::string credential_for(const HttpRequest& request) const {
        return std::string{authorization_scheme} + signer.sign(http_purpose, request.target()).value();
    }

    HttpReply send(HttpRequest request, const std::string& authorization) {
        request.headers["authorization"] = authorization;
        return api.handle(request);
    }

    HttpReply get(const HttpRequest& request) { return send(request, credential_for(request)); }

    Munged munged;
    Scratch folder;
    Settings settings = [this] {
        Settings made;
        made.hub.store = folder / "hub.db";
        made.munge_socket = munged.socket();
        return made;
    }();
    Signer signer{munged.socket()};
    EventLoop loop{2};
    WriteQueue writer{Store::open_to_write(folder / "hub.db", "").value()};
    Agents agents{loop, signer, writer, getuid()};
    Agents strict{loop, signer, writer, getuid() + 1};
    QueryService queries{settings,
                         agents,
                         writer,
                         {[](const std::string&) { return std::set<std::string>{}; }, [] { return Findings{}; },
                          [this] { return site_of(settings); }}};
    ActivePolicy rules{{}, [] { return Policy{}; }};
    PolicyApi policy{settings, rules, queries, writer};
    SignIns sign_ins{settings.portal};
    Metrics metrics{settings, queries, agents, rules};
    Api api{settings, queries, writer, policy, sign_ins, metrics, Secret{"the token"}};
    const HttpRequest job_seven{"/api/v1/jobs/7", {}};
    int port = 0;
    int strict_port = 0;
    std::thread thread;
};

}  // namespace sjoule::test
