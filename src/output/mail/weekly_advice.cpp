#include "output/mail/weekly_advice.hpp"

#include <fmt/core.h>

#include "core/system/clock.hpp"
#include "jobs/merge/answers.hpp"
#include "output/text/advice_text.hpp"
#include "policy/worker/notifications.hpp"

namespace sjoule {
namespace {

constexpr std::chrono::days week{7};
constexpr const char* sent_fact = "weekly_advice_sent";

std::map<std::string, std::string> advice_by_user(const std::vector<Habit>& habits) {
    std::map<std::string, std::string> texts;
    for (const Habit& habit : habits) {
        if (habit.user.empty() || habit.level == "fine") continue;
        for (const auto& [sentences, line] : pieces_of_advice(habit.text))
            texts[habit.user] += fmt::format("{}\n{}{}\n", sentences, line, line.empty() ? "" : "\n");
    }
    return texts;
}

}  // namespace

WeeklyAdvice::WeeklyAdvice(const Settings& settings, const ActivePolicy& rules, QueryService& queries,
                           WriteQueue& writer)
    : settings_{settings},
      rules_{rules},
      queries_{queries},
      writer_{writer},
      rounds_{settings.slurm.refresh, [this](unsigned) { serve(); }} {}

void WeeklyAdvice::serve() {
    const MailSettings mail = rules_.policy().mail;
    if (!mail.weekly_advice) return;
    const WallTime now = wall_now();
    std::optional<std::vector<Habit>> habits;
    const auto read = queries_.scan([&](const JobSource& source, const StoreReader& store) {
        if (store.time_fact(sent_fact) > now - week) return;
        HistoryQuery query;
        query.filter.period.since = now - week;
        habits = find_habits(source, query, Viewer::root(), false);
    });
    // It is marked first, since advice that is lost to a restart does less harm than advice that comes twice.
    if (!read || !habits || !writer_.submit_and_wait([&](StoreWriter& store) { store.set_fact(sent_fact, now); }))
        return;
    for (const auto& [user, text] : advice_by_user(*habits)) {
        if (stopping_) return;
        const Email email = advice_email(user, text, mail, settings_.slurm.cluster);
        if (const auto sent = send_email(mail, user, email); !sent) log_line(sent.error().message);
    }
}

}  // namespace sjoule
