#include "policy/records/active_policy.hpp"

#include <fmt/core.h>

namespace sjoule {
namespace {

std::string summary_of(const Policy& policy) {
    if (policy.rules.empty()) return "no rules";
    std::string text;
    for (const PolicyRule& rule : policy.rules)
        text +=
            fmt::format("{}{} ({})", text.empty() ? "" : ", ", rule.name, policy_mode_names.at(index_of(rule.mode)));
    return text;
}

}  // namespace

void ActivePolicy::reload() {
    auto loaded = load_();
    const std::scoped_lock lock{mutex_};
    const auto earlier = std::exchange(candidate_, std::nullopt);
    if (!loaded) {
        file_log_.fault(loaded.error().message + " The policy's old rules stay in force.");
        return;
    }
    file_log_.recovered("the policy's settings can be read again");
    if (*loaded == policy_) return;
    if (earlier != *loaded) {
        candidate_ = std::move(*loaded);
        return;
    }
    policy_ = std::move(*loaded);
    log_line("the policy has changed: " + summary_of(policy_));
}

void ActivePolicy::publish(JobStatuses job_statuses, Names faults, bool paused, Duration round_took) {
    constexpr std::size_t most_faults = 5;
    if (faults.empty()) {
        round_log_.recovered("the policy has met no fault in its last round");
    } else {
        round_log_.fault(faults.front());
    }
    faults.resize(std::min(faults.size(), most_faults));
    const std::scoped_lock lock{mutex_};
    job_statuses_ = std::move(job_statuses);
    faults_ = std::move(faults);
    paused_ = paused;
    round_took_ = round_took;
}

std::optional<Duration> ActivePolicy::last_round_took() const {
    const std::scoped_lock lock{mutex_};
    return round_took_;
}

Policy ActivePolicy::policy() const {
    const std::scoped_lock lock{mutex_};
    return policy_;
}

ActivePolicy::JobStatuses ActivePolicy::job_statuses() const {
    const std::scoped_lock lock{mutex_};
    return job_statuses_;
}

Findings ActivePolicy::health() const {
    const std::string check = "hub's policy";
    const std::scoped_lock lock{mutex_};
    Findings findings;
    if (!file_log_.current().empty())
        findings.push_back(
            Finding::problem(check, file_log_.current(), "Mend the file, and test it with: sjoule-hub --check"));
    if (paused_)
        findings.push_back(Finding::problem(check, "it is paused, and cancels nothing.",
                                            "sjoule policy log says why, and sjoule policy resume ends that."));
    for (const std::string& fault : faults_)
        findings.push_back(Finding::problem(check, fault + ".", "Check [policy] and [mail] on the hub's host."));
    if (findings.empty()) findings.push_back(Finding::ok(check, summary_of(policy_)));
    return findings;
}

}  // namespace sjoule
