#include "policy/decision/scope.hpp"

#include <algorithm>

#include "core/model/hostlist.hpp"
#include "core/model/text.hpp"

namespace sjoule {
namespace {

// Slurm's accounting folds names to lower case, and a site's file may not.
bool is_listed(const Names& names, const std::string& name) {
    return !name.empty() && std::any_of(names.begin(), names.end(), [&](const std::string& listed) {
        return listed == "*" || lower_case(listed) == lower_case(name);
    });
}

bool is_in_scope(const PolicyRule& rule, const SlurmJob& job, const Partitions& partitions) {
    const JobIdentity& who = job.identity;
    if (!rule.partitions.empty() && !is_listed(rule.partitions, who.partition)) return false;
    if (!rule.qos.empty() && !is_listed(rule.qos, job.qos)) return false;
    if (who.cpus.value_or(0) < rule.min_cpus) return false;
    if (rule.min_nodes > 0 && std::ssize(expand_hostlist(who.hostlist).value_or(Names{})) < rule.min_nodes)
        return false;
    // Where Slurm does not count GPUs, the nodes' own count is checked later.
    if (job.gpus && *job.gpus < std::max(rule.min_gpus, rule.is_about_gpus() ? 1 : 0)) return false;
    // Even when it is alone there, it was given only part of a GPU.
    if (rule.is_about_watts() && (job.uses_mps || !job.shards_by_node.empty())) return false;
    if (rule.criterion != Criterion::no_gpu) return true;
    const auto shape = partitions.find(who.partition);
    const bool is_for_gpus = !rule.partitions.empty() || (shape != partitions.end() && shape->second.gpus_per_node > 0);
    // Another of a heterogeneous job's components may have the GPUs.
    return is_for_gpus && job.gpus == 0 && job.shards_by_node.empty() && id_of(job).kind != JobId::Kind::component;
}

}  // namespace

std::vector<Exemption> exemptions_in(const std::vector<PolicyRecord>& records) {
    std::vector<Exemption> all;
    for (const PolicyRecord& record : records) {
        const auto id = parse_job_id(record.job.value_or(""));
        if (!id || !record.until) continue;
        for (Exemption& earlier : all) {
            if (earlier.id == *id) earlier.until = std::min(earlier.until, record.time);
        }
        all.push_back({*id, record.time, *record.until});
    }
    return all;
}

bool PolicyJob::is_exempt_at(WallTime time) const {
    return std::ranges::any_of(exemptions,
                               [&](const Exemption& each) { return each.from <= time && time < each.until; });
}

PolicyJob policy_job(const SlurmJob& slurm, const PolicyExemptions& exempt, const std::vector<Exemption>& by_admins) {
    PolicyJob job{slurm, {}, {}};
    std::copy_if(by_admins.begin(), by_admins.end(), std::back_inserter(job.exemptions),
                 [&](const Exemption& each) { return each.id.covers(slurm.identity.raw_id, slurm.identity.alias); });
    if (slurm.is_batch != true || is_listed(exempt.interactive_partitions, slurm.identity.partition) ||
        is_listed(exempt.interactive_qos, slurm.qos)) {
        job.unjudged = exempt.interactive_time;
    }
    return job;
}

std::vector<PolicyRule> rules_for(const SlurmJob& job, const Policy& policy, const Partitions& partitions) {
    const JobIdentity& who = job.identity;
    const PolicyExemptions& exempt = policy.exempt;
    // Only the controller's record has a job's QOS and reservation, and only it says whether there is a script.
    if (!job.is_batch || !who.uid || who.user.empty() || is_listed(exempt.users, who.user) ||
        is_listed(exempt.accounts, who.account) || is_listed(exempt.qos, job.qos) ||
        is_listed(exempt.reservations, job.reservation)) {
        return {};
    }
    std::vector<PolicyRule> rules;
    for (const PolicyRule& rule : policy.rules) {
        if (!is_in_scope(rule, job, partitions)) continue;
        rules.push_back(rule);
        // To cancel one component would break the others, which may be doing all of the work.
        if (id_of(job).kind == JobId::Kind::component) rules.back().mode = std::min(rule.mode, PolicyMode::noop);
    }
    return rules;
}

}  // namespace sjoule
