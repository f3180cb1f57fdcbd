#include "policy/worker/notifications.hpp"

#include <fmt/core.h>

#include "api/http/http_client.hpp"
#include "api/json/policy_json.hpp"
#include "core/model/text.hpp"
#include "core/system/command.hpp"
#include "core/system/file.hpp"

namespace sjoule {
namespace {

Command command_of(Names arguments, Duration timeout, std::string input = {}) {
    return {std::move(arguments), {"PATH=" + environment("PATH").value_or("/usr/bin:/bin")}, timeout, std::move(input)};
}

Result<std::string> address_of(const MailSettings& mail, const std::string& login) {
    if (login.empty() || login.starts_with('-')) return fail("that is no login");
    if (mail.lookup.empty()) {
        return mail.domain.empty() ? Result<std::string>{fail("neither mail.domain nor mail.lookup is set")}
                                   : login + "@" + mail.domain;
    }
    Names arguments = mail.lookup;
    arguments.push_back(login);
    return run_command(command_of(std::move(arguments), 10s), false).map([](const std::string& printed) {
        return std::string{trim(printed)};
    });
}

}  // namespace

Result<> send_email(const MailSettings& mail, const std::string& recipient, const Email& email, bool may_be_address) {
    const auto address = may_be_address && is_plain_address(recipient) ? recipient : address_of(mail, recipient);
    const auto sent = address.and_then([&](const std::string& to) -> Result<> {
        if (!is_plain_address(to)) return fail(fmt::format("'{}' is not one plain address", to.substr(0, 80)));
        Names arguments{mail.sendmail, "-i"};
        if (!mail.from.empty()) arguments.insert(arguments.end(), {"-f", mail.from});
        arguments.push_back(to);
        return feed_command(command_of(std::move(arguments), 30s, as_message(email, mail.from, to)));
    });
    return sent ? sent : fail(fmt::format("cannot mail {}: {}", recipient, sent.error().message));
}

bool is_for_teams(const MailSettings& mail) {
    if (mail.webhook_format != "auto") return mail.webhook_format == "teams";
    const std::string after_scheme = mail.webhook.substr(mail.webhook.find("//") + 2);
    const std::string host = lower_case(after_scheme.substr(0, after_scheme.find_first_of(":/?")));
    return host.ends_with(".logic.azure.com") || host.ends_with(".powerplatform.com") ||
           host.ends_with(".webhook.office.com");
}

Result<> call_webhook(const MailSettings& mail, const std::string& cluster, const std::vector<PolicyRecord>& records) {
    if (mail.webhook.empty() || records.empty()) return {};
    const std::string body =
        is_for_teams(mail) ? render_teams_json(cluster, records) : render_webhook_json(cluster, records);
    // Its address is often its secret, so no message repeats it.
    return post_json(mail.webhook, mail.webhook_proxy, body, 5s).map_error([](const Error& error) {
        return Error{"mail.webhook failed: " + error.message};
    });
}

}  // namespace sjoule
