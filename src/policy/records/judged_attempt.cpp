#include "policy/records/judged_attempt.hpp"

#include <algorithm>

#include "core/model/hostlist.hpp"
#include "core/model/ranges.hpp"
#include "core/system/identity.hpp"
#include "policy/decision/judged_metrics.hpp"
#include "policy/decision/wording.hpp"
#include "store/database/damaged_jobs.hpp"
#include "store/database/series_codec.hpp"

namespace sjoule {
namespace {

// Every row of a job's series has this one.
WallTime end_of(const std::vector<Series>& series, WallTime otherwise) {
    const Series* cpu = find_series(series, Metric::cpu_milliseconds);
    return cpu != nullptr ? cpu->end() : otherwise;
}

}  // namespace

SlurmJob with_login(SlurmJob job) {
    JobIdentity& who = job.identity;
    if (who.user.empty() && who.uid) who.user = login_of(*who.uid).value_or("");
    return job;
}

std::vector<Attempt> started_attempts(const StoreReader& store, RawJobId raw_id) {
    Logins logins;
    return started_attempts(store, raw_id, logins);
}

std::vector<Attempt> started_attempts(const StoreReader& store, RawJobId raw_id, Logins& logins) {
    std::vector<Attempt> attempts = bind_attempts(store.slurm_jobs(raw_id), store.usages(raw_id, false));
    std::erase_if(attempts, [](const Attempt& attempt) { return !attempt.slurm || !attempt.slurm->start; });
    for (Attempt& attempt : attempts) {
        if (JobIdentity& who = attempt.slurm->identity; who.user.empty() && who.uid) {
            const auto [login, is_new] = logins.try_emplace(*who.uid);
            if (is_new) login->second = login_of(*who.uid).value_or("");
            who.user = login->second;
        }
        if (!damage_to(store, attempt).empty()) attempt.parts.clear();
    }
    return attempts;
}

std::vector<Attempt> unended_attempts(const StoreReader& store, const JobId& id, bool must_run) {
    std::vector<Attempt> found;
    std::set<RawJobId> raw_ids = store.raw_ids({id, {}, {}, false});
    if (id.kind == JobId::Kind::plain) raw_ids.merge(store.running_jobs(id.number, 0));
    for (const RawJobId raw_id : raw_ids) {
        for (Attempt& attempt : bind_attempts(store.slurm_jobs(raw_id), store.usages(raw_id, false))) {
            if (attempt.slurm && !is_final(attempt.slurm->state) && (!must_run || attempt.slurm->start))
                found.push_back(std::move(attempt));
        }
    }
    return found;
}

AttemptSeries::AttemptSeries(const StoreReader& store, const Attempt& attempt) : store_{store} {
    JobRecord facts;
    facts.cpus = attempt.identity.cpus;
    facts.hosts = expand_hostlist(attempt.identity.hostlist).value_or(Names{});
    nodes_ = held_nodes(to_vector(attempt.parts, pointer_to), facts);
}

std::vector<Series> AttemptSeries::series_of(const HeldNode& node, WallTime since) const {
    std::vector<Series> all;
    for (const NodeUsage* part : node.parts) {
        for (const Series& series : store_.series(*part, {.since = since, .is_wanted = is_judged}))
            append_series(all, series);
    }
    if (const auto live = live_.find(node.name); live != live_.end()) {
        for (const Series& series : live->second->series) append_series(all, series);
    }
    return all;
}

std::optional<WallTime> AttemptSeries::add_live(const std::multimap<RawJobId, const UsageUpdate*>& answers) {
    if (nodes_.empty()) return std::nullopt;
    std::map<std::pair<std::string, WallTime>, const UsageUpdate*> by_part;
    for (auto [answer, end] = answers.equal_range(nodes_[0].parts[0]->identity.raw_id); answer != end; ++answer)
        by_part[{answer->second->usage.node, answer->second->usage.first_seen}] = answer->second;
    std::map<std::string, const UsageUpdate*> live;
    std::optional<WallTime> clock;
    for (const HeldNode& node : nodes_) {
        const UsageUpdate* update = live[node.name] = by_part[{node.name, node.parts.back()->first_seen}];
        if (update == nullptr || update->usage.ended) return std::nullopt;
        const Series* unsent = find_series(update->series, Metric::cpu_milliseconds);
        if (unsent != nullptr && unsent->start > stored_until(node)) return std::nullopt;
        lower_to(clock, std::optional{update->usage.until});
    }
    live_ = std::move(live);
    return clock;
}

// A batch may bring no new point, but one comes within any hour.
WallTime AttemptSeries::stored_until(const HeldNode& node) const {
    const NodeUsage& part = *node.parts.back();
    const auto read = [&](WallTime since) { return store_.series(part, {.since = since, .is_wanted = is_judged}); };
    const WallTime last = end_of(read(part.until + 1ms), {});
    return last != WallTime{} ? last : end_of(read(part.until - 2h), part.first_seen);
}

WallTime AttemptSeries::read_until() const {
    std::optional<WallTime> until;
    for (const HeldNode& node : nodes_) {
        const auto live = live_.find(node.name);
        const WallTime stored = stored_until(node);
        lower_to(until,
                 std::optional{live != live_.end() ? std::max(stored, end_of(live->second->series, stored)) : stored});
    }
    return until.value_or(WallTime{});
}

ReadSeries AttemptSeries::reader(std::optional<WallTime> since) const {
    return [this, since](const HeldNode& node) { return series_of(node, since.value_or(WallTime{})); };
}

std::vector<PolicyNotice> policy_notices(const StoreReader& store, const std::vector<Attempt>& attempts,
                                         bool has_ended) {
    std::vector<PolicyNotice> all;
    for (const Attempt& attempt : attempts) {
        if (!attempt.slurm) continue;
        for (PolicyNotice& notice :
             notices_in(store.policy_records({attempt.identity.raw_id, attempt.slurm->submit}), has_ended))
            all.push_back(std::move(notice));
    }
    return all;
}

}  // namespace sjoule
