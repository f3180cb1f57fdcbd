#include "jobs/merge/merge_shares.hpp"

#include <algorithm>
#include <map>

#include "core/model/notes.hpp"
#include "core/model/text.hpp"

namespace sjoule {
namespace {

using SharesByNode = std::map<std::string, NodeShare, HostOrder>;

std::vector<std::string> hosts_in(const std::string& hostlist) {
    return expand_hostlist(hostlist).value_or(std::vector<std::string>{});
}

bool has_note(const NodeUsage& part, const notes::Kind<>& kind) {
    return std::ranges::any_of(part.notes, [&](const Note& note) { return note == kind; });
}

std::optional<Note> problem_with(const NodeShare& share, const MergeContext& context) {
    if (share.parts.empty()) return context.may_ask_nodes ? notes::no_readings() : notes::not_asked();
    const NodeUsage& last = *share.parts.back();
    if (!last.ended && !context.answered.contains(share.node)) return notes::no_answer();
    if (share.parts.size() > 1 || !last.saw_prolog) return notes::partly_watched();
    if (last.shortfall) return last.shortfall;
    if (share.cores == 0) return notes::ran_no_step();
    // It told of the job while stalled, and never read it.
    if (last.energy.covered == Duration{} && !last.energy.total() && share.seen > 1s)
        return notes::no_energy_readings();
    return std::nullopt;
}

// Slurm counts a job's GPUs only if the site has it account for them. Otherwise the job's options show that it has
// some.
bool has_more_gpus_than(const Attempt& attempt, int known) {
    if (!attempt.slurm) return false;
    const SlurmJob& slurm = *attempt.slurm;
    return slurm.gpus ? *slurm.gpus > known : slurm.options.find("gpu") != std::string::npos;
}

// Slurm runs the epilog on a node that a job gives back, and takes the node out of the job's record. A record can also
// be older than that, or have all the hosts that the job ever had. Then only the node's early end shows it.
void mark_given_back(const Attempt& attempt, SharesByNode& by_node) {
    const auto& slurm = attempt.slurm;
    const auto hosts = hosts_in(slurm ? slurm->identity.hostlist : "");
    const std::set<std::string> listed{hosts.begin(), hosts.end()};
    // Otherwise the agents' names are not Slurm's.
    const bool names_agree =
        std::ranges::any_of(attempt.parts, [&](const NodeUsage& part) { return listed.contains(part.node); });
    std::optional<WallTime> end;
    for (const NodeUsage& part : attempt.parts) raise_to(end, std::optional{part.until});
    if (slurm && is_final(slurm->state) && slurm->end) end = slurm->end;
    const auto start = attempt.start();
    if (!start || !end) return;
    for (auto& [node, share] : by_node) {
        if (share.parts.empty()) continue;
        const NodeUsage& last = *share.parts.back();
        // A node's clock may be wrong, so its part must also be short. An agent that was down may have missed the end.
        const bool ended_early = last.until + slurm_precision < *end && share.seen + slurm_precision < *end - *start &&
                                 !has_note(last, notes::agent_down);
        share.unlisted = names_agree && !listed.contains(node) && last.job_node_count != std::ssize(listed);
        share.given_back = last.ended && (share.unlisted || (ended_early && !share.problem && by_node.size() > 1));
    }
}

// The number in an option such as "--gres=gpu:a100:2,scratch:10" or "--gpus=2".
std::optional<int> gpus_asked_with(std::string_view options, std::string_view option) {
    for (const auto word : words(options)) {
        if (!word.starts_with(option)) continue;
        for (const auto item : split(word.substr(option.size()), ',')) {
            if (option == "--gres=" && item != "gpu" && !item.starts_with("gpu:")) continue;
            return parse_integer<int>(item.substr(item.rfind(':') + 1)).value_or(1);
        }
    }
    return std::nullopt;
}

// What the job's options say, if the nodes that were seen agree with them. A job with whole nodes has all their GPUs.
Count gpus_by_options(std::string_view options, const std::vector<int>& seen, std::int64_t nodes) {
    if (options.find("--exclusive") != std::string_view::npos) return std::nullopt;
    if (const auto all = gpus_asked_with(options, "--gpus=")) return *all;
    const auto each = gpus_asked_with(options, "--gres=");
    if (!each || !std::ranges::all_of(seen, [&](int count) { return count == *each; })) return std::nullopt;
    return *each * nodes;
}

}  // namespace

bool NodeShare::saw_prolog() const { return std::ranges::any_of(parts, &NodeUsage::saw_prolog); }

std::vector<NodeShare> shares_of(const std::vector<Attempt>& attempts, const MergeContext& context) {
    std::vector<NodeShare> shares;
    for (const Attempt& attempt : attempts) {
        SharesByNode by_node;
        for (const auto& node : hosts_in(attempt.identity.hostlist)) by_node.try_emplace(by_node.end(), node);
        for (const NodeUsage& part : attempt.parts) {
            NodeShare& share = by_node[part.node];
            share.parts.push_back(&part);
            share.seen += part.until - part.first_seen;
            share.suspended += part.suspended;
            share.cores = std::max(share.cores, part.cores);
            share.gpus = std::max(share.gpus, part.gpu_count);
        }
        int known_gpus = 0;
        for (const auto& [node, share] : by_node) known_gpus += share.gpus;
        for (auto& [node, share] : by_node) {
            share.attempt = &attempt;
            share.node = node;
            // Only a prolog tells the agent which GPUs a job has.
            const bool has_gpus = share.gpus > 0 || (!share.saw_prolog() && has_more_gpus_than(attempt, known_gpus));
            for (const NodeUsage* part : share.parts) {
                if (has_gpus && !part->saw_prolog) share.without_gpus.insert(part);
            }
            share.problem = problem_with(share, context);
        }
        mark_given_back(attempt, by_node);
        for (auto& [node, share] : by_node) shares.push_back(std::move(share));
    }
    return shares;
}

bool lacks_cpu_time(const NodeUsage& part) {
    return part.shortfall == notes::too_many_steps || part.shortfall == notes::missed_step_end ||
           has_note(part, notes::cpu_time_lower_bound);
}

bool holds_parts_of_gpus(const Attempt& attempt) {
    if (!attempt.slurm) return false;
    const SlurmJob& slurm = *attempt.slurm;
    return slurm.uses_mps || !slurm.shards_by_node.empty() || slurm.options.find("shard") != std::string::npos;
}

Count gpu_count_of(const Attempt& attempt, const std::vector<NodeShare>& shares) {
    std::vector<int> seen;
    std::int64_t nodes = 0;
    std::int64_t counted = 0;
    std::int64_t unlisted = 0;
    for (const NodeShare& share : std::ranges::equal_range(shares, &attempt, {}, &NodeShare::attempt)) {
        ++nodes;
        counted += share.gpus;
        if (share.saw_prolog()) seen.push_back(share.gpus);
        if (share.unlisted) unlisted += share.gpus;
    }
    for (const NodeUsage& part : attempt.parts) nodes = std::max<std::int64_t>(nodes, part.job_node_count);
    // A store may hold a 0 from Slurm for a job that had ended, and the nodes saw what it really held.
    const Count by_slurm = attempt.slurm ? Count{attempt.slurm->gpus} : Count{};
    if (by_slurm > 0) return *by_slurm + unlisted;
    if (nodes == 0) return by_slurm;
    if (std::ssize(seen) == nodes) return counted;
    const std::string_view options = attempt.slurm ? std::string_view{attempt.slurm->options} : "";
    if (counted > 0 || options.find("gpu") != std::string_view::npos) return gpus_by_options(options, seen, nodes);
    // Slurm gives a job GPUs on all of its nodes or on none.
    return seen.empty() ? by_slurm : 0;
}

}  // namespace sjoule
