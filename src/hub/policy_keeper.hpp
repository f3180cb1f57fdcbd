#pragma once

#include "hub/lookup.hpp"
#include "hub/rule_book.hpp"
#include "service/docket.hpp"
#include "slurm/client.hpp"
#include "system/periodic.hpp"

namespace sjoule {

// Applies the policy to the running jobs, on a thread of its own. It only carries out what policy/cases.hpp decides.
class PolicyKeeper {
public:
    PolicyKeeper(const Settings& settings, RuleBook& rules, Lookup& lookup, Agents& agents, Writer& writer);
    PolicyKeeper(const PolicyKeeper&) = delete;
    PolicyKeeper& operator=(const PolicyKeeper&) = delete;
    ~PolicyKeeper();

private:
    // A job that is to be signalled or cancelled.
    struct Target {
        Decision decision;
        const SlurmJob* in_queue = nullptr;
        PolicyRecord record{};
        Text refusal{};
    };

    void serve(unsigned round);
    Result<> run_round(unsigned round);
    Result<Decisions> hear_nodes();
    Result<> commit();
    void note(const Decision& decision, const PolicyRecord& record);
    Result<> warn(const std::vector<Decision>& decisions);
    Result<> harm(const std::vector<Decision>& decisions, const std::vector<SlurmJob>& queue, MonoTime queue_time);
    void add_comments(std::vector<Target>& targets, MonoTime deadline);
    Result<> record_harm(std::vector<Target>& targets);
    Result<> check_harm(const std::vector<Target>& targets);
    void tell_admins();
    [[nodiscard]] WallTime steady_now() const;

    const Settings& settings_;
    RuleBook& rules_;
    Lookup& lookup_;
    Agents& agents_;
    Writer& writer_;
    SlurmClient slurm_;
    TimeZone zone_;

    Policy policy_;
    Docket docket_;
    Desk desk_;
    Docket::Changes unsaved_;
    // The wall clock as it stood at the start, which setting the date does not move.
    std::optional<std::chrono::milliseconds> steady_less_mono_;
    std::map<std::uint32_t, MonoTime> next_try_;
    MonoTime next_look_;
    MonoTime next_try_for_admins_;
    std::vector<PolicyRecord> for_webhook_;
    Names faults_;
    Periodic rounds_;
};

}  // namespace sjoule
