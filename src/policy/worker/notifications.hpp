#pragma once

#include "core/model/result.hpp"
#include "policy/decision/emails.hpp"

// What leaves the hub for people. No shell is involved.
namespace sjoule {

// `recipient` is a login, or for an admin an address. Success means that sendmail has taken the email.
Result<> send_email(const MailSettings& mail, const std::string& recipient, const Email& email,
                    bool may_be_address = false);

// It does nothing if the site has no webhook.
// Whether the webhook is one of Microsoft Teams, by its format or else by its host.
bool is_for_teams(const MailSettings& mail);
Result<> call_webhook(const MailSettings& mail, const std::string& cluster, const std::vector<PolicyRecord>& records);

}  // namespace sjoule
