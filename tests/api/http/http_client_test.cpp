#include "api/http/http_client.hpp"

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "core/system/descriptor.hpp"
#include "support/munged.hpp"

namespace sjoule {
namespace {

constexpr int hang_up = 0;

// Meets each caller with the next status of a script, and all later ones with its last.
class ScriptedHub {
public:
    explicit ScriptedHub(std::vector<int> script) : script_{std::move(script)} {
        sockaddr_in address{.sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
        socklen_t size = sizeof address;
        auto* plain = reinterpret_cast<sockaddr*>(&address);
        EXPECT_EQ(bind(listener_.get(), plain, size), 0);
        EXPECT_EQ(listen(listener_.get(), 4), 0);
        EXPECT_EQ(getsockname(listener_.get(), plain, &size), 0);
        port_ = ntohs(address.sin_port);
    }

    Result<HttpReply> ask(const HttpRequest& request, Duration timeout = 60s) {
        HubSettings hub;
        hub.address = {"127.0.0.1", port_};
        hub.user = hub_user;
        const std::jthread server{[this] { serve(); }};
        auto reply = ask_hub(hub, Signer{munged_.socket()}, request, timeout);
        shutdown(listener_.get(), SHUT_RDWR);
        return reply;
    }

    [[nodiscard]] const std::vector<std::string>& requests() const { return requests_; }

    std::string hub_user = std::to_string(getuid());
    // What is signed for a request's credential. With none, the reply has no signature.
    std::function<std::optional<std::string>(HttpReply, const std::string& authorization)> to_sign =
        [](const HttpReply& reply, const std::string& authorization) {
            return signed_content_of(reply, authorization);
        };

private:
    [[nodiscard]] std::string reply_to(const std::string& request, int status) const {
        const auto from = request.find("MUNGE ");
        const auto content =
            to_sign({static_cast<unsigned>(status), "{}"}, request.substr(from, request.find('\r', from) - from));
        const std::string signature =
            content ? "Sjoule-Signature: " + Signer{munged_.socket()}.sign(reply_purpose, *content).value() + "\r\n"
                    : "";
        return "HTTP/1.1 " + std::to_string(status) + " \r\n" + signature + "Content-Length: 2\r\n\r\n{}";
    }

    void serve() {
        while (const Descriptor caller{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
            const int status = script_[std::min(requests_.size(), script_.size() - 1)];
            std::string& request = requests_.emplace_back();
            for (char byte = 0; !is_whole(request) && recv(caller.get(), &byte, 1, 0) == 1;) request += byte;
            if (status != hang_up) write_all(caller.get(), reply_to(request, status));
        }
    }

    static bool is_whole(const std::string& request) {
        return request.ends_with(request.starts_with("GET") ? "\r\n\r\n" : "\r\n\r\n{}");
    }

    test::Munged munged_;
    std::vector<int> script_;
    Descriptor listener_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    int port_ = 0;
    std::vector<std::string> requests_;
};

TEST(AskHub, TriesAgainWithTheSameCredentialWhenHungUpOn) {
    for (const char* body : {"", "{}"}) {
        ScriptedHub hub{{hang_up, hang_up, 200}};
        const auto reply = hub.ask({"/question", {}, body});
        ASSERT_TRUE(reply) << reply.error().message;
        EXPECT_EQ(reply->status, 200);
        ASSERT_EQ(hub.requests().size(), 3);
        EXPECT_NE(hub.requests().front().find("Authorization: MUNGE "), std::string::npos);
        EXPECT_EQ(hub.requests().front(), hub.requests().back());
    }
}

TEST(AskHub, DoesNotCallARequestRefusedIfItsFirstTryMayHaveArrived) {
    ScriptedHub hub{{hang_up, 401, 200}};
    const auto reply = hub.ask({"/order", {}, "{}"});
    ASSERT_FALSE(reply);
    EXPECT_NE(reply.error().message.find("did not answer"), std::string::npos);
    EXPECT_EQ(hub.requests().size(), 2);
}

TEST(AskHub, TakesARefusalAsTheAnswer) {
    ScriptedHub hub{{401, 200}};
    const auto reply = hub.ask({"/question", {}});
    ASSERT_TRUE(reply);
    EXPECT_EQ(reply->status, 401);
}

TEST(AskHub, WaitsItsTurnWithANewCredentialWhenTheUserHasTooManyRequests) {
    ScriptedHub hub{{429, 429, 200}};
    const auto reply = hub.ask({"/question", {}});
    ASSERT_TRUE(reply);
    EXPECT_EQ(reply->status, 200);
    ASSERT_EQ(hub.requests().size(), 3);
    EXPECT_NE(hub.requests().front(), hub.requests().back());
}

std::string refusal_of(ScriptedHub& hub) {
    const auto reply = hub.ask({"/question", {}});
    return reply ? "it was accepted" : reply.error().message;
}

TEST(AskHub, RefusesAReplyThatIsUnsignedOrSignedByAnotherUser) {
    ScriptedHub unsigning{{200}};
    unsigning.to_sign = [](const HttpReply&, const std::string&) { return std::nullopt; };
    EXPECT_NE(refusal_of(unsigning).find("no signature"), std::string::npos);
    ScriptedHub impostor{{200}};
    impostor.hub_user = std::to_string(getuid() + 1);
    EXPECT_NE(refusal_of(impostor).find("uid " + std::to_string(getuid()) + " signed it"), std::string::npos);
}

TEST(AskHub, RefusesASignatureOfAnotherBodyStatusOrRequest) {
    for (int changed = 0; changed < 3; ++changed) {
        ScriptedHub hub{{200}};
        hub.to_sign = [changed](HttpReply reply, const std::string& authorization) {
            if (changed == 0) reply.body = "[]";
            if (changed == 1) reply.status = 404;
            return signed_content_of(reply, changed == 2 ? "MUNGE earlier" : authorization);
        };
        EXPECT_NE(refusal_of(hub).find("made for another message"), std::string::npos) << changed;
    }
}

TEST(AskHub, GivesUpOnAHubThatAlwaysHangsUp) {
    ScriptedHub hub{{hang_up}};
    const auto reply = hub.ask({"/question", {}}, 1s);
    ASSERT_FALSE(reply);
    EXPECT_NE(reply.error().message.find("did not answer"), std::string::npos);
    EXPECT_LE(hub.requests().size(), 10);
}

}  // namespace
}  // namespace sjoule
