#include "policy/decision/wording.hpp"

#include <fmt/core.h>

#include "core/model/quantities.hpp"
#include "core/model/timestamp.hpp"

namespace sjoule {
namespace {

// Down, so that a figure that is under its threshold never reads as equal to it.
double floored(double value, double scale) { return std::floor(value * scale + 1e-3) / scale; }

std::string evidence_of(const PolicyRule& rule, const PolicyRecord& record, const TrackedJob& job, const Tick& tick) {
    if (rule.criterion == Criterion::no_gpu)
        return fmt::format("It holds no GPU, and partition {} is for GPU jobs.", job.job.slurm.identity.partition);
    const auto shown = [&](Real value) {
        return rule.is_about_watts() ? fmt::format("{:g} W", *value) : fmt::format("{:g}%", *value * 100);
    };
    const std::string one = job.watch.label_of(tick);
    std::string subject = rule.is_about_watts() ? "Its power per GPU" : "Its GPU utilisation";
    if (rule.any_gpu) subject = (rule.is_about_watts() ? "The power of " : "The utilisation of ") + one;
    if (rule.criterion == Criterion::cpu_use) subject = "Its CPU use";
    return fmt::format("{} was {}, as a moving average over {}. The threshold is {}.", subject, shown(record.measured),
                       format_span(rule.window), shown(record.threshold));
}

std::string why_cleared(RuleStatus status) {
    if (status == RuleStatus::fine) return "It has recovered, and the warning is withdrawn.";
    return status == RuleStatus::exempt ? "It is exempt, and the warning is withdrawn."
                                        : "Too many of its readings are missing, so the warning is withdrawn.";
}

std::string outcome_of(const Decision& decision, const Policy& policy, const std::string& deadline) {
    switch (decision.action) {
        case PolicyAction::warn:
            if (decision.mode == PolicyMode::observe) return "Nobody was told, since the rule only observes.";
            if (decision.mode == PolicyMode::noop)
                return fmt::format("It would have been cancelled at about {}, but this is only a warning.", deadline);
            if (policy.signal.empty())
                return fmt::format("Unless that changes, it will be cancelled at about {}.", deadline);
            return fmt::format("Unless that changes, it will be sent SIG{} at about {}, and cancelled {} later.",
                               policy.signal, deadline, format_span(policy.signal_wait));
        case PolicyAction::signal:
            return fmt::format("The site's policy sent it SIG{}, which gives it {} to end before it is cancelled.",
                               policy.signal, format_span(policy.signal_wait));
        case PolicyAction::cancel:
            return "The site's policy cancelled it, after a warning.";
        case PolicyAction::would_cancel:
            return "It would have been cancelled, but the rule is not enforced.";
        default:
            return why_cleared(decision.its_alert().cleared_by->status);
    }
}

}  // namespace

std::string format_deadline(WallTime time, const TimeZone& zone) {
    const std::int32_t offset = zone.offset_at(time.time_since_epoch() / 1s);
    std::string text = format_timestamp(std::chrono::floor<std::chrono::minutes>(time + offset * 1s)).substr(0, 16);
    text[10] = ' ';
    const int minutes = std::abs(offset) / 60;
    return text + (offset == 0 ? " UTC"
                               : fmt::format(" UTC{}{:02}:{:02}", offset < 0 ? '-' : '+', minutes / 60, minutes % 60));
}

PolicyRecord record_of(const Decision& decision, const Policy& policy, WallTime now, const TimeZone& zone) {
    const PolicyRule& rule = decision.its_rule();
    const Alert& alert = decision.its_alert();
    const Tick& tick = decision.action == PolicyAction::clear ? *alert.cleared_by : alert.last;
    PolicyRecord record{now, decision.action};
    record.name_job(decision.job->job.slurm);
    record.rule = rule.name;
    record.mode = decision.mode;
    if (decision.action == PolicyAction::warn) record.until = now + rule.grace;
    record.outcome = outcome_of(decision, policy, format_deadline(now + rule.grace, zone));
    if (tick.status == RuleStatus::exempt || tick.status == RuleStatus::unknown) return record;
    if (rule.criterion != Criterion::no_gpu) {
        const double scale = rule.is_about_watts() ? 10 : 1000;
        record.measured = floored(tick.measured, scale);
        record.threshold = std::round(tick.threshold * scale) / scale;
        record.unit = rule.is_about_watts() ? "W" : "ratio";
    }
    record.evidence = evidence_of(rule, record, *decision.job, tick);
    return record;
}

PolicyRecord pause_record(std::size_t users, const Policy& policy, WallTime now) {
    PolicyRecord record{now, PolicyAction::pause};
    record.measured = users;
    record.threshold = policy.max_users_per_hour;
    record.unit = "users";
    record.evidence = fmt::format("{} users would have had jobs cancelled within an hour, and the limit is {}.", users,
                                  policy.max_users_per_hour);
    record.outcome = outcome_of_a_pause;
    return record;
}

std::string remedy_of(const PolicyRule& rule, bool job_has_ended) {
    if (!rule.remedy.empty()) return rule.remedy;
    if (rule.criterion == Criterion::no_gpu) return "Ask for a GPU with --gpus, or use a partition without GPUs.";
    const std::string remedy =
        rule.is_about_gpus()
            ? "Check that the program uses each GPU and is not waiting for data, or ask for fewer GPUs."
            : "Check that the program is running and uses all of its CPUs, or ask for fewer.";
    return job_has_ended ? remedy : remedy + " If it is stuck, end it with scancel.";
}

std::vector<PolicyNotice> notices_in(const std::vector<PolicyRecord>& records, bool job_has_ended) {
    std::vector<PolicyNotice> notices;
    for (const PolicyRecord& record : records) {
        if (record.mode == PolicyMode::observe || !record.rule) continue;
        // A job may stir as it dies, and its report must still say why it did.
        const bool is_withdrawal = record.action == PolicyAction::clear;
        std::erase_if(notices, [&](const PolicyNotice& earlier) {
            return earlier.rule == record.rule &&
                   !(is_withdrawal && earlier.action == policy_action_names.at(index_of(PolicyAction::cancel)));
        });
        if (is_withdrawal) continue;
        const bool is_past = job_has_ended && record.action == PolicyAction::warn;
        notices.push_back(
            {record.time, *record.rule, std::string{policy_action_names.at(index_of(record.action))},
             record.evidence.value_or("") + " " + (is_past ? "Its owner was warned." : record.outcome.value_or(""))});
    }
    return notices;
}

}  // namespace sjoule
