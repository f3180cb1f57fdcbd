#include <gtest/gtest.h>

#include <future>
#include <nlohmann/json.hpp>

#include "api/http/http_server.hpp"
#include "policy/worker/notifications.hpp"

namespace sjoule::test {
namespace {

// The server on loopback is the proxy, so the webhook's own host is never looked up.
HttpRequest posted_through_proxy(const std::string& webhook, const std::string& format) {
    std::promise<HttpRequest> posted;
    HttpServer proxy{[&](const HttpRequest& request) {
        posted.set_value(request);
        return HttpReply{};
    }};
    MailSettings mail;
    mail.webhook = webhook;
    mail.webhook_format = format;
    mail.webhook_proxy = "http://127.0.0.1:" + std::to_string(proxy.listen("127.0.0.1", 0).value());
    PolicyRecord record;
    record.job = "7";
    const auto sent = call_webhook(mail, "test", {record});
    EXPECT_TRUE(sent) << sent.error().message;
    return sent ? posted.get_future().get() : HttpRequest{};
}

TEST(Webhook, GoesThroughItsProxy) {
    const HttpRequest request = posted_through_proxy("http://chat.invalid/hook", "auto");
    EXPECT_EQ(request.path, "http://chat.invalid/hook");
    EXPECT_EQ(nlohmann::json::parse(request.body).at("records").size(), 1U);
}

TEST(Webhook, TeamsGetsAnAdaptiveCard) {
    const auto body = nlohmann::json::parse(posted_through_proxy("http://chat.invalid/hook", "teams").body);
    EXPECT_EQ(body.at("type"), "message");
    const auto& card = body.at("attachments").at(0);
    EXPECT_EQ(card.at("contentType"), "application/vnd.microsoft.card.adaptive");
    EXPECT_EQ(card.at("content").at("body").at(0).at("inlines").at(0).at("text"), "sjoule on test");
    EXPECT_EQ(card["content"]["body"].size(), 2U);
}

TEST(Webhook, TeamsIsKnownByItsHost) {
    MailSettings mail;
    for (const auto& [address, is_teams] :
         {std::pair{"https://prod-1.westeurope.logic.azure.com:443/workflows/1", true},
          {"https://a.environment.api.powerplatform.com/x", true},
          {"https://chat.invalid/.logic.azure.com", false}}) {
        mail.webhook = address;
        EXPECT_EQ(is_for_teams(mail), is_teams) << address;
    }
}

}  // namespace
}  // namespace sjoule::test
