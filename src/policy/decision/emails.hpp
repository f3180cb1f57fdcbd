#pragma once

#include "policy/decision/record.hpp"

namespace sjoule {

struct Email {
    std::string subject;
    std::string body;
};

struct Warning {
    PolicyRecord record;
    std::string job_name;
    std::string remedy;
};

// One user's digest. It names every job, and gives the first few of each rule in full.
Email warning_email(const std::vector<Warning>& warnings, const MailSettings& mail, const std::string& cluster);

// A job that has ended by the policy's doing. The record is of its cancellation, or of the signal that it ended on.
struct Cancellation {
    Warning warning;
    std::string state;  // Slurm's.
};

// For one user. Like a warning, it names every job and gives the first few in full.
Email cancellation_email(const std::vector<Cancellation>& cancellations, const MailSettings& mail,
                         const std::string& cluster);

// For the admins, when the limit on users has paused the policy.
Email pause_email(const PolicyRecord& pause, const std::string& cluster);

Email advice_email(const std::string& user, const std::string& advice, const MailSettings& mail,
                   const std::string& cluster);

// Whether it has only the placeholders of that member of MailTemplates, and those that it cannot do without.
bool is_valid_template(std::string_view text, std::string MailTemplates::* which);

// The message for sendmail. Nothing in the email can become a header.
std::string as_message(const Email& email, const std::string& from, const std::string& to);

// One address, with nothing in it that could be a second one, an option or a header.
bool is_plain_address(std::string_view address);

}  // namespace sjoule
