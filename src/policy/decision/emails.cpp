#include "policy/decision/emails.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "core/model/text.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_in_full = 10;
constexpr std::size_t longest_name = 100;

using Values = std::map<std::string_view, std::string>;

// Empty if the text has any other brace. A value is never searched for placeholders.
Text filled(std::string_view text, const Values& values) {
    std::string all;
    for (auto open = text.find_first_of("{}"); open != std::string_view::npos; open = text.find_first_of("{}")) {
        const auto close = text.find('}', open + 1);
        if (text[open] == '}' || close == std::string_view::npos) return std::nullopt;
        const auto value = values.find(text.substr(open + 1, close - open - 1));
        if (value == values.end()) return std::nullopt;
        all.append(text.substr(0, open)).append(value->second);
        text.remove_prefix(close + 1);
    }
    return all.append(text);
}

Values job_values(const Warning& warning) {
    const PolicyRecord& record = warning.record;
    return {{"job", record.job.value_or("")},         {"name", printable(warning.job_name.substr(0, longest_name))},
            {"rule", record.rule.value_or("")},       {"evidence", printable(record.evidence.value_or(""))},
            {"outcome", record.outcome.value_or("")}, {"remedy", warning.remedy}};
}

bool is_enforced(const Warning& warning) { return warning.record.mode == PolicyMode::enforce; }

std::string jobs_in(const std::vector<Warning>& warnings) {
    if (warnings.empty()) return "";
    const Text& first = warnings.front().record.job;
    const bool is_one = std::ranges::all_of(warnings, [&](auto& each) { return each.record.job == first; });
    return "job " + first.value_or("") + (is_one ? "" : " and others");
}

std::string headline_of(const std::vector<Warning>& warnings) {
    std::vector<Warning> enforced;
    std::copy_if(warnings.begin(), warnings.end(), std::back_inserter(enforced), is_enforced);
    return enforced.empty() ? "Poor use of the hardware by " + jobs_in(warnings)
                            : "Warning: " + jobs_in(enforced) + " will be cancelled for poor use of the hardware";
}

std::string name_in_subject(const std::string& cluster) { return cluster.empty() ? "sjoule" : cluster; }

Values email_values(const std::vector<Warning>& warnings, const MailSettings& mail, const std::string& cluster) {
    return {{"user", warnings.empty() ? "" : printable(warnings.front().record.user.value_or(""))},
            {"jobs", jobs_in(warnings)},
            {"headline", headline_of(warnings)},
            {"cluster", name_in_subject(cluster)},
            {"contact", mail.contact}};
}

// Mail servers break or refuse lines of 1,000 bytes, and people read no more than 80.
std::string wrapped(std::string_view text) {
    constexpr std::size_t width = 78;
    std::string all;
    for (std::string_view line : split(text, '\n')) {
        while (line.size() > width) {
            const auto space = std::min(line.rfind(' ', width), line.find(' ', width));
            if (space == std::string_view::npos) break;
            all.append(line.substr(0, space)) += '\n';
            line.remove_prefix(space + 1);
        }
        all.append(line) += '\n';
    }
    return all.substr(0, all.find_last_not_of('\n') + 1) + '\n';
}

// RFC 2047, in words short enough for a header's line.
std::string header_text(std::string_view text) {
    std::string safe = printable(text.substr(0, 300));
    const bool is_ascii = std::ranges::all_of(safe, [](unsigned char character) { return character < 0x80; });
    if (is_ascii && safe.find("=?") == std::string::npos) return safe;
    std::string encoded = "=?UTF-8?Q?";
    std::size_t word_start = 0;
    for (const char character : safe) {
        const auto byte = static_cast<unsigned char>(character);
        if ((byte & 0xc0U) != 0x80 && encoded.size() - word_start > 50) {
            word_start = (encoded += "?=\n ").size();
            encoded += "=?UTF-8?Q?";
        }
        encoded += byte < 0x80 && std::isalnum(byte) != 0 ? std::string{character} : fmt::format("={:02X}", byte);
    }
    return encoded + "?=";
}

std::string details_of(const std::vector<Warning>& warnings, const std::string& job_template) {
    // Those that will end a job come first, or "only a warning" above them would put the reader at ease.
    std::map<std::tuple<bool, Text, Text>, std::vector<const Warning*>> alike;
    for (const Warning& warning : warnings)
        alike[{!is_enforced(warning), warning.record.rule, warning.record.outcome}].push_back(&warning);
    std::string details;
    for (const auto& [kind, group] : alike) {
        Names others;
        for (std::size_t i = 0; i < group.size(); ++i) {
            if (i < most_in_full) {
                (details += filled(job_template, job_values(*group[i])).value_or("")) += '\n';
            } else {
                others.push_back(group[i]->record.job.value_or(""));
            }
        }
        if (!others.empty()) details += fmt::format("The same goes for these: {}\n\n", fmt::join(others, " "));
    }
    return details.substr(0, details.find_last_not_of('\n') + 1) + '\n';
}

}  // namespace

Email warning_email(const std::vector<Warning>& warnings, const MailSettings& mail, const std::string& cluster) {
    Values values = email_values(warnings, mail, cluster);
    const std::string subject = filled(mail.warning.subject, values).value_or("");
    values["details"] = details_of(warnings, mail.warning.job);
    return {subject, filled(mail.warning.body, values).value_or("")};
}

Email cancellation_email(const std::vector<Cancellation>& cancellations, const MailSettings& mail,
                         const std::string& cluster) {
    std::vector<Warning> jobs;
    bool all_cancelled = true;
    for (const auto& [warning, state] : cancellations) {
        PolicyRecord& record = jobs.emplace_back(warning).record;
        if (record.action == PolicyAction::cancel) continue;
        all_cancelled = false;
        record.outcome = fmt::format("{} The job then ended, with the state {}.", record.outcome.value_or(""), state);
    }
    Values values = email_values(jobs, mail, cluster);
    return {fmt::format("[{}] The site's policy has {} {} for poor use of the hardware", values["cluster"],
                        all_cancelled ? "cancelled" : "stopped", values["jobs"]),
            fmt::format("Hello {},\n\n{}\nTo see what a job did: sjoule report JOB\nQuestions go to {}.\n",
                        values["user"], details_of(jobs, MailTemplates{}.job), mail.contact)};
}

Email pause_email(const PolicyRecord& pause, const std::string& cluster) {
    return {"[" + cluster + "] sjoule has stopped cancelling jobs",
            pause.evidence.value_or("") +
                " So many at once suggests a fault of the site's, such as stalled storage.\n\n"
                "To see the jobs: sjoule policy status\nIf they truly are idle, raise "
                "policy.max_users_per_hour before you resume.\n" +
                pause.outcome.value_or("") + "\n"};
}

Email advice_email(const std::string& user, const std::string& advice, const MailSettings& mail,
                   const std::string& cluster) {
    return {fmt::format("[{}] Advice on your jobs of the last week", name_in_subject(cluster)),
            fmt::format("Hello {},\n\n{}For the latest: sjoule advise\nQuestions go to {}.\n", printable(user), advice,
                        mail.contact)};
}

bool is_valid_template(std::string_view text, std::string MailTemplates::* which) {
    const auto has = [&](std::string_view placeholder) { return text.find(placeholder) != std::string_view::npos; };
    if (which == &MailTemplates::job) return has("{job}") && has("{outcome}") && filled(text, job_values({}));
    Values values = email_values({}, {}, "");
    if (which == &MailTemplates::subject) return !text.empty() && filled(text, values);
    values["details"];
    return has("{details}") && filled(text, values);
}

std::string as_message(const Email& email, const std::string& from, const std::string& to) {
    return fmt::format(
        "{}To: {}\nSubject: {}\nAuto-Submitted: auto-generated\nMIME-Version: 1.0\n"
        "Content-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: 8bit\n\n{}",
        from.empty() ? "" : "From: " + from + "\n", to, header_text(email.subject), wrapped(email.body));
}

bool is_plain_address(std::string_view address) {
    const auto is_plain = [](unsigned char character) {
        return character < 0x80 &&
               (std::isalnum(character) != 0 ||
                std::string_view{"@._+-'"}.find(static_cast<char>(character)) != std::string_view::npos);
    };
    const auto at = address.find('@');
    return at != std::string_view::npos && at > 0 && at + 1 < address.size() && at == address.rfind('@') &&
           address.size() <= 254 && address.front() != '-' && std::all_of(address.begin(), address.end(), is_plain);
}

}  // namespace sjoule
