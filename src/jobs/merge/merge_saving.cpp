#include "jobs/merge/merge_saving.hpp"

#include <algorithm>
#include <cmath>

#include "core/model/full_speed.hpp"
#include "core/model/notes.hpp"
#include "core/model/ranges.hpp"

namespace sjoule {
namespace {

// The sum of one node's parts.
struct NodeSaving {
    Duration lowered{};
    Duration under_ceiling{};
    Duration most_added_by_ceiling{};
    std::optional<TunedEstimate> estimate;
    EnergyShare energy;
    // Its agent was allowed to lower a device, and was then away for a time. The device may have stayed lowered.
    bool has_gap = false;

    [[nodiscard]] double seconds_lowered_by_tuner() const { return to_seconds(lowered - under_ceiling); }
    [[nodiscard]] double joules() const {
        return static_cast<double>(whole_joules(energy.total().value_or(Microjoules{})));
    }
};

void add_estimate(std::optional<TunedEstimate>& total, const std::optional<TunedEstimate>& more) {
    if (more) total = total.value_or(TunedEstimate{}) += *more;
}

NodeSaving saving_on(const NodeShare& share, bool has_ended) {
    NodeSaving node;
    for (const NodeUsage* part : share.parts) {
        node.energy += part->energy;
        if (!part->saving) continue;
        const bool was_down =
            std::ranges::any_of(part->notes, [](const Note& note) { return note == notes::agent_down; });
        // The figures of a running job are only late if its node has not been asked.
        const bool stops_early = has_ended && share.problem && *share.problem == notes::no_answer;
        node.has_gap = node.has_gap || (part->saving->control && (was_down || stops_early || share.parts.size() > 1));
        node.lowered += part->saving->lowered;
        node.under_ceiling += part->saving->under_ceiling;
        node.most_added_by_ceiling += part->saving->most_added_by_ceiling;
        add_estimate(node.estimate, part->saving->estimate);
    }
    return node;
}

// An order takes a moment to reach the other nodes, and each node counts its time at its own readings.
bool is_nearly(double seconds, double of_seconds) { return seconds >= 0.9 * of_seconds - 5; }

void take_terms(const std::vector<const PartSaving*>& parts, SavingFigures& saving) {
    Duration extension{};
    Duration longest_tuned = -1s;
    saving.trial = TrialArm::none;
    for (const PartSaving* part : parts) {
        lower_to(saving.allowed_slowdown, Real{part->allowed_slowdown});
        extension = std::max(extension, part->limit_extension);
        if (part->trial != TrialArm::none) saving.trial = part->trial;
        if (part->lowered > Duration{} && part->control) saving.control = part->control;
        const Duration tuned = part->estimate ? part->estimate->tuned : Duration{};
        if (!part->best_level || tuned <= longest_tuned) continue;
        longest_tuned = tuned;
        saving.best_level = rounded(part->best_level, 4);
    }
    saving.limit_extension_seconds = std::llround(to_seconds(extension));
}

// Nodes may word one cause differently, so each code is kept once.
void note_obstacles(const std::vector<const PartSaving*>& parts, std::vector<Note>& notes) {
    const bool has_own_cause = std::ranges::any_of(
        parts, [](const PartSaving* part) { return part->obstacle && *part->obstacle != notes::save_other_node; });
    for (const PartSaving* part : parts) {
        const auto& obstacle = part->obstacle;
        if (!obstacle || (has_own_cause && *obstacle == notes::save_other_node)) continue;
        if (std::ranges::find(notes, obstacle->code, &Note::code) == notes.end()) notes.push_back(*obstacle);
    }
}

void take_slowdown(const TunedEstimate& tuned, double most_added_by_ceiling, bool had_ceiling, Job& job) {
    const double elapsed = job.elapsed_seconds.value_or(0);
    const double error_seconds = standard_errors_in_95 * std::sqrt(tuned.added_seconds_variance);
    const double added =
        had_ceiling ? most_added_by_ceiling + std::max(tuned.added_seconds + error_seconds, 0.0) : tuned.added_seconds;
    const double at_full_speed = elapsed - added;
    if (!std::isfinite(at_full_speed + error_seconds) || at_full_speed <= 0) return;
    if (had_ceiling) {
        job.saving.slowdown_bound = rounded(added / at_full_speed, 4);
        return;
    }
    job.saving.slowdown = rounded(added / at_full_speed, 4);
    // The time at full speed is in doubt by the same seconds.
    job.saving.slowdown_error = rounded(error_seconds * elapsed / (at_full_speed * at_full_speed), 4);
}

// The share of a node's time in which no meter read all of it.
double share_without_node_meter(const EnergyShare& energy) {
    if (!energy.by_part.at(index_of(Part::rest))) return 1;
    const double share = 1 - to_seconds(energy.covered_whole) / to_seconds(energy.covered);
    return share > 0.01 ? share : 0;
}

bool is_partly_modelled(const NodeSaving& node) {
    const auto modelled = node.energy.by_quality.at(index_of(Quality::estimated)).value_or(Microjoules{});
    return static_cast<double>(whole_joules(modelled)) > 0.01 * node.joules();
}

void take_joules(const std::vector<NodeSaving>& nodes, bool had_ceiling, SavingFigures& saving) {
    double all_joules = 0;
    for (const NodeSaving& node : nodes) all_joules += node.joules();
    double saved = 0;
    double variance = 0;
    double rest_joules = 0;
    bool is_measured = nodes.size() == 1 && !had_ceiling;
    for (const NodeSaving& node : nodes) {
        if (node.joules() <= 0) return;
        if (!node.estimate) continue;
        const double scale = all_joules / node.joules();
        saved += scale * node.estimate->saved_joules;
        variance += scale * scale * node.estimate->saved_joules_variance;
        // The tuner cannot see what an unmetered rest drew in the added time, so its figure is too high by that.
        const double unmetered = share_without_node_meter(node.energy);
        const double watts = all_joules / to_seconds(node.energy.covered);
        rest_joules += unmetered * unmetered_rest_share * watts * std::max(node.estimate->added_seconds, 0.0);
        is_measured = is_measured && unmetered == 0 && !is_partly_modelled(node);
    }
    // The rest may draw anything from nothing to twice what is assumed.
    const double error = std::hypot(standard_errors_in_95 * std::sqrt(variance), rest_joules);
    if (!std::isfinite(saved + error)) return;
    saving.joules = std::llround(saved - rest_joules);
    saving.joules_error = std::ceil(error);
    saving.quality = is_measured ? SavingQuality::measured : SavingQuality::estimated;
}

void take_effects(const std::vector<NodeSaving>& nodes, int unnamed_nodes, Job& job) {
    SavingFigures& saving = job.saving;
    double by_tuner = 0;
    double most_added_by_ceiling = 0;
    bool had_ceiling = false;
    std::optional<TunedEstimate> tuned;
    for (const NodeSaving& node : nodes) {
        by_tuner = std::max(by_tuner, node.seconds_lowered_by_tuner());
        most_added_by_ceiling = std::max(most_added_by_ceiling, to_seconds(node.most_added_by_ceiling));
        had_ceiling = had_ceiling || node.under_ceiling > Duration{};
        add_estimate(tuned, node.estimate);
    }
    if (std::ranges::any_of(nodes, &NodeSaving::has_gap)) {
        saving.method = by_tuner > 0 || tuned ? SavingMethod::tuner : SavingMethod::ceiling;
        saving.quality = SavingQuality::unknown;
        if (saving.method == SavingMethod::ceiling) saving.slowdown_bound = saving.allowed_slowdown;
        return;
    }
    if (by_tuner <= 0 && !had_ceiling) {
        saving.method = SavingMethod::none;
        saving.slowdown = saving.slowdown_error = saving.joules = saving.joules_error = 0;
        saving.quality = SavingQuality::measured;
        return;
    }
    saving.method = by_tuner > 0 ? SavingMethod::tuner : SavingMethod::ceiling;
    saving.quality = SavingQuality::unknown;
    if (by_tuner <= 0) {
        take_slowdown({}, most_added_by_ceiling, true, job);
        return;
    }
    // Otherwise the account of the tuner's node is lost, or stops early.
    if (!tuned || !is_nearly(to_seconds(tuned->tuned), by_tuner)) return;
    take_slowdown(*tuned, most_added_by_ceiling, had_ceiling, job);
    const auto followed = [&](const NodeSaving& node) {
        return node.seconds_lowered_by_tuner() > 0 && is_nearly(node.seconds_lowered_by_tuner(), by_tuner);
    };
    if (unnamed_nodes == 0 && std::ranges::all_of(nodes, followed)) take_joules(nodes, had_ceiling, saving);
}

}  // namespace

void merge_saving(const std::vector<NodeShare>& shares, int unnamed_nodes, Job& job) {
    std::vector<const PartSaving*> parts;
    for (const NodeShare& share : shares) {
        for (const NodeUsage* part : share.parts) {
            if (part->saving) parts.push_back(&*part->saving);
        }
    }
    if (parts.empty()) return;
    take_terms(parts, job.saving);
    note_obstacles(parts, job.notes);
    take_effects(to_vector(shares, [&](const NodeShare& share) { return saving_on(share, job.end.has_value()); }),
                 unnamed_nodes, job);
}

}  // namespace sjoule
