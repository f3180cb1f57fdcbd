#include "store/database/damaged_jobs.hpp"

#include <algorithm>

#include "core/model/notes.hpp"

namespace sjoule {
namespace {

// Other attempts, and jobs of long ago, have the same raw id.
bool belongs_to_attempt(const Damage& damage, const Attempt& attempt) {
    constexpr Duration clocks_differ_by = 10min;
    if (damage.kind == RecordKind::summary) return false;
    if (damage.node.empty() || !damage.time) return true;
    bool has_another_part = false;
    for (const NodeUsage& part : attempt.parts) {
        if (part.node != damage.node) continue;
        if (part.first_seen == damage.time) return true;
        has_another_part = has_another_part || part.saw_prolog;
    }
    const auto start = attempt.start();
    if (damage.kind != RecordKind::usage || has_another_part || !start) return false;
    const bool has_ended = attempt.slurm && is_final(attempt.slurm->state);
    return *damage.time >= *start - clocks_differ_by &&
           (!has_ended || *damage.time <= attempt.end().value_or(*damage.time) + clocks_differ_by);
}

void mark_node_missing(Job& job, const std::string& node, const Note& reason) {
    const auto listed = std::ranges::find(job.missing, node, &MissingNode::node);
    (listed != job.missing.end() ? *listed : job.missing.emplace_back()) = {node, reason};
    job.numbered_steps.reset();
    job.advice.clear();
}

}  // namespace

Damages damage_to(const StoreReader& store, const Attempt& attempt) {
    if (attempt.identity.raw_id == 0) return {};
    Damages all = store.damage_of(attempt.identity.raw_id);
    std::erase_if(all, [&](const Damage& damage) { return !belongs_to_attempt(damage, attempt); });
    return all;
}

void mark_damage(Job& job, const Damages& damage) {
    for (const Damage& each : damage) {
        switch (each.kind) {
            case RecordKind::usage:
                mark_node_missing(job, each.node, notes::damaged_usage());
                break;
            case RecordKind::step:
                mark_node_missing(job, each.node, notes::damaged_step());
                job.outcome.reset();
                break;
            case RecordKind::series:
            case RecordKind::journal:
                job.power.peak_watts.reset();
                job.power.profile_watts.clear();
                add_note(job.notes, notes::damaged_readings(each.node));
                break;
            case RecordKind::accounted:
                add_note(job.notes, notes::damaged_accounting());
                break;
            case RecordKind::policy_log:
                add_note(job.notes, notes::damaged_policy_log());
                break;
            case RecordKind::summary:
            case RecordKind::ledger:
                break;
        }
    }
}

}  // namespace sjoule
