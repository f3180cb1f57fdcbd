#include "output/mail/budget_mail.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/model/text.hpp"
#include "output/text/budget_text.hpp"
#include "output/text/figures.hpp"

namespace sjoule {

BudgetMailLog BudgetMailLog::of_period(const BudgetStatus& status, std::string_view line) {
    BudgetMailLog log{format_local_time(status.since, status.zone).substr(0, 10)};
    const auto fields = words(line);
    if (fields.size() < 4 || fields[0] != log.period) return log;
    log.share = parse_integer<double>(fields[1]).value_or(0);
    log.used = parse_integer<double>(fields[2]).value_or(0);
    log.open_threshold = parse_integer<double>(fields[3]).value_or(0);
    for (std::size_t i = 4; i < fields.size(); ++i)
        log.reached.insert(parse_integer<std::size_t>(fields[i]).value_or(0));
    return log;
}

std::string BudgetMailLog::line() const {
    return fmt::format("{} {} {} {} {}", period, share, used, open_threshold, fmt::join(reached, " "));
}

Real BudgetMailLog::due_share(const BudgetStatus& status, const std::vector<double>& shares) const {
    const auto passed = std::find_if(shares.rbegin(), shares.rend(),
                                     [&](double each) { return status.used >= each * status.allowance; });
    if (passed == shares.rend()) return std::nullopt;
    // After an allowance is raised, a share is news again once it stands for more than had been used at the last mail.
    return *passed > share || *passed * status.allowance > used ? Real{*passed} : std::nullopt;
}

Email budget_email(const BudgetStatus& status, double share, bool is_for_admin, const MailSettings& mail,
                   const std::string& cluster) {
    const std::string account = printable(status.account);
    const std::string news = fmt::format("Project {} has reached {:.6g}% of its {} budget", account, share * 100,
                                         status.unit == BudgetUnit::kwh ? "energy" : "carbon");
    std::string figures = describe_budget_use(status);
    add_sentence(figures, describe_budget_forecast(status));
    return {fmt::format("[{}] {}", cluster.empty() ? "sjoule" : cluster, news),
            fmt::format(
                "Hello,\n\n{} for {}.\n\n{}\n\nA budget only informs. No job is blocked or slowed because of it.\n"
                "You get this mail because {}.\n\nFor the latest: sjoule budget --account {}\nQuestions go to {}.\n",
                news, budget_period(status), figures,
                is_for_admin ? "the project has no coordinator in Slurm" : "you are a coordinator of the project",
                account, mail.contact)};
}

}  // namespace sjoule
