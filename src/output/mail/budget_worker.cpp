#include "output/mail/budget_worker.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"

namespace sjoule {
namespace {

constexpr int rounds_between_counts = 10;
// So counting takes a twentieth of a core at most, however many jobs there are.
constexpr int pause_over_time_of_count = 20;

std::string mail_log_fact(const BudgetStatus& status) { return "budget_mail/" + status.id; }

}  // namespace

BudgetWorker::BudgetWorker(const SlurmSettings& settings, ActiveBudgets& active, WriteQueue& writer, Slurm& slurm,
                           const Clock& clock, BudgetServices services)
    : settings_{settings},
      active_{active},
      writer_{writer},
      slurm_{slurm},
      clock_{clock},
      services_{std::move(services)},
      state_{*active.state()} {}

Duration BudgetWorker::serve(unsigned /*round*/) {
    const bool has_changed = reload();
    const MonoTime start = clock_.mono();
    if (state_.budgets.empty()) {
        state_ = {};
    } else if (has_changed || start >= next_count_) {
        read_members();
        publish();
        const MonoTime counting = clock_.mono();
        const auto due = count_use();
        next_count_ = start + std::max<Duration>(rounds_between_counts * settings_.refresh,
                                                 pause_over_time_of_count * (clock_.mono() - counting));
        publish();
        const auto sent = due.and_then([&](const std::vector<DueMail>& mails) { return send_all(mails); });
        if (sent) {
            mail_fault_.recovered("the mails about budgets are sent again");
        } else if (!slurm_.abandoned()) {
            mail_fault_.fault(sent.error().message + ". The mail about a budget will be tried again.");
        }
    }
    publish();
    return settings_.refresh;
}

// A change counts once it has been read twice running. A file that is caught half written must not cause a mail.
bool BudgetWorker::reload() {
    auto loaded = services_.load();
    const auto earlier = std::exchange(candidate_, std::nullopt);
    if (!loaded) {
        file_fault_.fault(loaded.error().message + " The old budgets stay in force.");
        return false;
    }
    file_fault_.recovered("the budgets can be read again");
    if (*loaded == state_.budgets) return false;
    if (earlier != *loaded) {
        candidate_ = std::move(*loaded);
        return false;
    }
    state_.budgets = std::move(*loaded);
    state_.latest.clear();
    log_line("the budgets have changed: the hub now has " + counted(std::ssize(state_.budgets), "budget"));
    return true;
}

void BudgetWorker::read_members() {
    std::set<std::string> accounts;
    for (const Budget& budget : state_.budgets) accounts.insert(budget.account);
    auto members = slurm_.members(accounts);
    if (members) {
        member_fault_.recovered("the members of projects are known again");
    } else if (!slurm_.abandoned()) {
        member_fault_.fault(members.error().message + ". Members do not see their projects' budgets meanwhile.");
    }
    state_.members = std::move(members).value_or(AccountMembers{});
}

Result<std::vector<BudgetWorker::DueMail>> BudgetWorker::count_use() {
    const WallTime now = clock_.wall();
    std::map<std::string, const Budget*> by_id;
    for (const Budget& budget : state_.budgets) by_id[budget.id()] = &budget;
    std::vector<DueMail> due;
    const auto counted = services_.scan([&](const JobSource& source, const StoreReader& store) {
        state_.latest = status_of_budgets(source, state_.budgets, {now, now + 1ms}, active_.zone(), now);
        for (const BudgetStatus& status : state_.latest) {
            const auto log = BudgetMailLog::of_period(status, store.fact(mail_log_fact(status)).value_or(""));
            if (const Real share = log.due_share(status, by_id.at(status.id)->mail_at))
                due.push_back({status, *share, log});
        }
    });
    return counted.map([&] { return std::move(due); });
}

Result<> BudgetWorker::send_all(const std::vector<DueMail>& due) {
    if (due.empty()) return {};
    const auto coordinators = slurm_.coordinators();
    if (!coordinators) return fail(coordinators.error());
    Result<> outcome;
    for (const DueMail& mail : due) {
        Names logins;
        for (const auto& [login, accounts] : *coordinators) {
            if (accounts.contains(mail.status.account)) logins.push_back(login);
        }
        const auto sent = send(mail, logins.empty() ? services_.mail().admins : logins, logins.empty());
        if (outcome) outcome = sent;
    }
    return outcome;
}

Result<> BudgetWorker::send(DueMail mail, const Names& recipients, bool to_admins) {
    const BudgetStatus& status = mail.status;
    BudgetMailLog& log = mail.log;
    const auto keep_log = [&] {
        return writer_.submit_and_wait([&](StoreWriter& store) { store.set_fact(mail_log_fact(status), log.line()); });
    };
    const double threshold = mail.share * status.allowance;
    if (std::exchange(log.open_threshold, threshold) != threshold) log.reached.clear();
    const MailSettings settings = services_.mail();
    const Email email = budget_email(status, mail.share, to_admins, settings, settings_.cluster);
    Result<> outcome;
    for (const std::string& recipient : recipients) {
        if (slurm_.abandoned()) return fail("the hub is stopping");
        // A hash, so that the store keeps no login here.
        const std::size_t hash = std::hash<std::string>{}(recipient);
        if (!log.reached.insert(hash).second) continue;
        // It is marked first, so that a hub that dies now does not send it twice.
        if (auto kept = keep_log(); !kept) return kept;
        const auto sent = services_.send_email(settings, recipient, email, to_admins);
        if (sent) {
            log_line(fmt::format("mailed {}: {}", recipient, email.subject));
            continue;
        }
        if (outcome) outcome = sent;
        log.reached.erase(hash);
        if (auto kept = keep_log(); !kept) return kept;
    }
    if (!outcome) return outcome;
    log = {log.period, mail.share, status.used.value_or(0)};
    return keep_log();
}

void BudgetWorker::publish() {
    const std::string check = "hub's budgets";
    Findings& health = state_.health;
    health.clear();
    // Anyone may read these, so they name no project and no person.
    if (!file_fault_.current().empty()) {
        health.push_back(Finding::problem(check, "the settings have an error, so a change of budgets does not count.",
                                          "To see the error, run: sjoule-hub --check"));
    }
    if (!state_.budgets.empty()) {
        if (!mail_fault_.current().empty()) {
            health.push_back(Finding::problem(check,
                                              "a mail about a budget could not be sent, and will be tried again.",
                                              "The hub's log says why. Check [mail] on the hub's host."));
        }
        const auto empty = std::ranges::count_if(
            state_.budgets, [&](const Budget& budget) { return !state_.members.contains(budget.account); });
        if (!member_fault_.current().empty()) {
            health.push_back(
                Finding::note(check, "Slurm does not say who the projects' members are. The hub's log says why"));
        } else if (empty > 0) {
            health.push_back(Finding::note(
                check, fmt::format("Slurm shows no user in the account of {}. Check the names that sjoule budget lists",
                                   counted(empty, "budget"))));
        }
        if (health.empty()) health.push_back(Finding::ok(check, counted(std::ssize(state_.budgets), "budget")));
    }
    active_.publish(state_);
}

}  // namespace sjoule
