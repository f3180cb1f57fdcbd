#include "store/database/damaged_jobs.hpp"

#include <algorithm>

#include "core/model/notes.hpp"

namespace sjoule {
namespace {

// Other attempts, and jobs of long ago, have the same raw id.
void keep_damage_of_attempt(Damages& all, const Attempt& attempt) {
    constexpr Duration clocks_differ_by = 10min;
    std::multimap<std::string_view, const NodeUsage*> by_node;
    for (const NodeUsage& part : attempt.parts) by_node.emplace(part.node, &part);
    const auto start = attempt.start();
    const auto end = attempt.slurm && is_final(attempt.slurm->state) ? attempt.end() : std::nullopt;
    const auto belongs = [&](const Damage& damage) {
        if (damage.kind == RecordKind::summary) return false;
        if (damage.node.empty() || !damage.time) return true;
        bool has_another_part = false;
        for (auto [each, last] = by_node.equal_range(damage.node); each != last; ++each) {
            if (each->second->first_seen == damage.time) return true;
            has_another_part = has_another_part || each->second->saw_prolog;
        }
        if (damage.kind != RecordKind::usage || has_another_part || !start) return false;
        return *damage.time >= *start - clocks_differ_by && (!end || *damage.time <= *end + clocks_differ_by);
    };
    std::erase_if(all, std::not_fn(belongs));
}

}  // namespace

Damages damage_to(const StoreReader& store, const Attempt& attempt) {
    if (attempt.identity.raw_id == 0) return {};
    Damages all = store.damage_of(attempt.identity.raw_id);
    if (!all.empty()) keep_damage_of_attempt(all, attempt);
    return all;
}

void mark_damage(Job& job, const Damages& damage) {
    if (damage.empty()) return;
    std::map<std::string, std::size_t> places;
    for (std::size_t i = 0; i < job.missing.size(); ++i) places.try_emplace(job.missing[i].node, i);
    const auto mark_node_missing = [&](const std::string& node, const Note& reason) {
        const auto [place, is_new] = places.try_emplace(node, job.missing.size());
        (is_new ? job.missing.emplace_back() : job.missing[place->second]) = {node, reason};
        job.numbered_steps.reset();
        job.advice.clear();
    };
    std::set<std::string> noted;
    for (const Note& note : job.notes) noted.insert(note.text);
    for (const Damage& each : damage) {
        switch (each.kind) {
            case RecordKind::usage:
                mark_node_missing(each.node, notes::damaged_usage());
                break;
            case RecordKind::step:
                mark_node_missing(each.node, notes::damaged_step());
                job.outcome.reset();
                break;
            case RecordKind::series:
            case RecordKind::journal:
                job.power.peak_watts.reset();
                job.power.profile_watts.clear();
                if (Note note = notes::damaged_readings(each.node); noted.insert(note.text).second)
                    job.notes.push_back(std::move(note));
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
