#pragma once

#include "api/server/active_budgets.hpp"
#include "core/system/clock.hpp"
#include "core/system/log.hpp"
#include "core/system/worker.hpp"
#include "output/mail/budget_mail.hpp"
#include "slurm/commands/slurm.hpp"
#include "store/database/write_queue.hpp"

namespace sjoule {

struct BudgetServices {
    std::function<Result<std::vector<Budget>>()> load;
    std::function<MailSettings()> mail;
    std::function<Result<>(const std::function<void(const JobSource&, const StoreReader&)>&)> scan;
    std::function<Result<>(const MailSettings&, const std::string& recipient, const Email&, bool may_be_address)>
        send_email;
};

// Reads the budgets again each round. Every tenth round, and when they have changed, it asks Slurm for their projects'
// members, counts their use, and mails the coordinators. A site without budgets costs it no call and no count.
class BudgetWorker final : public Worker {
public:
    BudgetWorker(const SlurmSettings& settings, ActiveBudgets& active, WriteQueue& writer, Slurm& slurm,
                 const Clock& clock, BudgetServices services);

    Duration serve(unsigned round) override;
    void abandon() override { slurm_.abandon(); }

private:
    struct DueMail {
        BudgetStatus status;
        double share = 0;
        BudgetMailLog log;
    };

    bool reload();
    void read_members();
    Result<std::vector<DueMail>> count_use();
    Result<> send_all(const std::vector<DueMail>& due);
    Result<> send(DueMail mail, const Names& recipients, bool to_admins);
    void publish();

    const SlurmSettings& settings_;
    ActiveBudgets& active_;
    WriteQueue& writer_;
    Slurm& slurm_;
    const Clock& clock_;
    BudgetServices services_;
    ActiveBudgets::State state_;
    std::optional<std::vector<Budget>> candidate_;
    MonoTime next_count_ = MonoTime::min();
    FaultLog file_fault_;
    FaultLog member_fault_;
    FaultLog mail_fault_;
};

}  // namespace sjoule
