#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/job.hpp"

// The efficiency policy as a site sets it. docs/policy.md says what each setting means.
namespace sjoule {

// From the mildest to the strictest.
enum class PolicyMode : std::uint8_t { observe, noop, enforce };

constexpr std::array<std::string_view, 3> policy_mode_names{"observe", "noop", "enforce"};

enum class Criterion : std::uint8_t { gpu_watts, gpu_range, gpu_utilization, cpu_use, no_gpu };

// Each is the key that sets it.
constexpr std::array<std::string_view, 5> criterion_names{"gpu_watts_below", "gpu_range_below", "gpu_utilization_below",
                                                          "cpu_use_below", "no_gpu"};

using Names = std::vector<std::string>;

struct PolicyRule {
    std::string name;
    PolicyMode mode = PolicyMode::observe;
    Criterion criterion = Criterion::gpu_watts;
    Real threshold;  // Watts, or a share. Only GPUs in `watts_by_model` are judged without one.
    std::map<std::string, double> watts_by_model;
    bool any_gpu = false;
    std::chrono::seconds window = 30min;
    std::chrono::seconds warmup = 1h;
    std::chrono::seconds grace = 30min;
    Names partitions;
    Names qos;
    int min_nodes = 0;
    int min_cpus = 0;
    int min_gpus = 0;
    std::optional<WallTime> starts;
    std::string remedy;
    std::string promised_signal;  // The policy's, with its wait.

    [[nodiscard]] bool is_about_gpus() const { return is_about_watts() || criterion == Criterion::gpu_utilization; }
    [[nodiscard]] bool is_about_watts() const {
        return criterion == Criterion::gpu_watts || criterion == Criterion::gpu_range;
    }
    // All that a warning promises. One that was given on other terms no longer counts.
    [[nodiscard]] std::string terms() const;
    bool operator==(const PolicyRule&) const = default;
};

struct PolicyExemptions {
    Names users;
    Names accounts;
    Names qos;
    Names reservations;  // "*" is all.
    std::chrono::seconds interactive_time = 8h;
    Names interactive_partitions;
    Names interactive_qos;

    bool operator==(const PolicyExemptions&) const = default;
};

struct MailTemplates {
    std::string subject = "[{cluster}] {headline}";
    std::string body =
        "Hello {user},\n\n{details}\nTo see what a job is doing now: jobload -j JOB\nQuestions go to {contact}.\n";
    std::string job = "Job {job} ({name})\n{evidence} {outcome}\n{remedy}\n";

    bool operator==(const MailTemplates&) const = default;
};

struct MailSettings {
    std::string sendmail = "/usr/sbin/sendmail";
    std::string from;
    std::string domain;
    Names lookup;
    Names admins{"root"};
    std::string contact = "the cluster's support";
    std::string webhook;
    std::string webhook_proxy;
    std::string webhook_format = "auto";
    std::chrono::seconds digest_interval = 1h;
    bool weekly_advice = false;
    MailTemplates warning;

    bool operator==(const MailSettings&) const = default;
};

struct Policy {
    PolicyMode mode = PolicyMode::observe;  // Of the rules that have none of their own.
    std::vector<PolicyRule> rules;
    PolicyExemptions exempt;
    int max_users_per_hour = 5;
    std::string signal;
    std::chrono::seconds signal_wait = 5min;
    bool admin_comment = false;
    MailSettings mail;

    [[nodiscard]] PolicyMode strictest_mode() const;
    bool operator==(const Policy&) const = default;
};

}  // namespace sjoule
