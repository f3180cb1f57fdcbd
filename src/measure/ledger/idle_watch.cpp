#include "measure/ledger/idle_watch.hpp"

#include <fmt/core.h>

#include "core/model/text.hpp"
#include "health/like_nodes.hpp"

namespace sjoule {
namespace {

constexpr std::size_t idle_slots_kept = 5;
// Less than this above a baseline is within its noise.
constexpr double least_load_watts = 10;
constexpr double least_glanced_utilization = 0.1;

double outside_core_seconds(const Interval& interval, int cores) {
    Duration outside = interval.node_cpu_time;
    double free_cores = cores;
    for (const Claim& claim : interval.claims) {
        if (claim.holding->cores_unknown()) return 0;
        outside -= claim.cpu_time;
        for (const double held : claim.holding->cores_by_socket) free_cores -= held;
    }
    return std::max(0.0, std::min(to_seconds(outside), free_cores * to_seconds(interval.length)));
}

bool has_baseline(const MeterInfo& meter) { return meter.idle_origin != BaselineOrigin::assumed; }

// A GPU in MIG mode gives no utilisation.
bool shows_work(const GpuGlance& glance, const MeterInfo& meter) {
    if (glance.utilization) return *glance.utilization >= least_glanced_utilization;
    return glance.watts && is_far_above(*glance.watts, 2 * meter.idle_watts);
}

std::string subject_of_meter(const MeterInfo& meter) {
    if (meter.part == Part::rest) return "The node";
    return meter.part == Part::gpu ? gpu_label(meter.name) : "The part " + meter.name;
}

bool is_inside(const MeterTree& tree, std::size_t meter, const auto& is_such) {
    for (auto outer = tree.meters()[meter].parent; outer; outer = tree.meters()[*outer].parent) {
        if (is_such(*outer)) return true;
    }
    return false;
}

}  // namespace

bool IdleWatch::suspects_unmetered_load(const MeterTree& tree) const {
    if (unmetered_.has_unknown_holder) return true;
    const auto is_working = [&](const MeterInfo& meter) {
        const auto glance = unmetered_.glances.find(meter.name);
        return glance != unmetered_.glances.end() && shows_work(glance->second, meter);
    };
    return unmetered_.is_cuda_in_use && (unmetered_.glances.empty() || std::ranges::any_of(tree.meters(), is_working));
}

std::optional<double> IdleWatch::glanced_watts(const MeterInfo& meter) const {
    const auto glance = unmetered_.glances.find(meter.name);
    return glance == unmetered_.glances.end() ? std::nullopt : glance->second.watts;
}

void IdleWatch::note(const Node& node, const Interval& interval, Microjoules system, bool may_be_lowered) {
    const bool is_uncertain = may_be_lowered || unmetered_.has_unknown_holder;
    const bool is_occupied = is_uncertain || !interval.claims.empty();
    slot_.meters.resize(meters_.size());
    slot_.length += interval.length;
    slot_.system += system;
    slot_.was_occupied = slot_.was_occupied || is_occupied;
    if (!is_uncertain) slot_.outside_core_seconds += outside_core_seconds(interval, node.cores);
    for (std::size_t meter = 0; meter < meters_.size(); ++meter) {
        MeterSlot& slot = slot_.meters[meter];
        const PartEnergy& part = interval.parts[meter];
        if (!part.modelled) {
            slot.energy += part.with_inner;
            slot.known += part.known;
        }
        const bool is_gpu = node.tree.meters()[meter].part == Part::gpu;
        const auto holds = [&](const Claim& claim) { return !is_gpu || claim.holding->may_hold_gpu(meter); };
        slot.was_held = slot.was_held || is_uncertain || std::ranges::any_of(interval.claims, holds);
        if (is_gpu && node.tree.is_busy(meter)) slot.busy += interval.length;
    }
    // Readings come a moment early or late, and that must not double a slot.
    if (slot_.length < std::clamp<Duration>(window_ / 30, 1s, 60s) * 9 / 10) return;
    const bool has_load = judge_load(node);
    for (std::size_t meter = 0; meter < meters_.size(); ++meter) judge_idle_power(node, meter, has_load);
    slot_ = {};
}

std::optional<double> IdleWatch::watts_of(const MeterTree& tree, std::size_t meter) const {
    const MeterSlot& slot = slot_.meters[meter];
    if (slot.known >= slot_.length) return to_joules(slot.energy) / to_seconds(slot.known);
    return glanced_watts(tree.meters()[meter]);
}

// By the node's meter if its baseline is known, and otherwise by the parts.
std::optional<IdleWatch::Draw> IdleWatch::draw_of_empty_node(const MeterTree& tree) const {
    if (slot_.was_occupied) return std::nullopt;
    const auto counts = [&](std::size_t meter) {
        const MeterInfo& info = tree.meters()[meter];
        return watts_of(tree, meter) && (info.part != Part::rest || has_baseline(info));
    };
    Draw draw;
    for (std::size_t meter = 0; meter < meters_.size(); ++meter) {
        const MeterInfo& info = tree.meters()[meter];
        // As in the ledger, a GPU that is not read draws its baseline.
        if ((!counts(meter) && info.part != Part::gpu) || is_inside(tree, meter, counts)) continue;
        const double watts = watts_of(tree, meter).value_or(info.idle_watts);
        draw.watts += watts;
        // The baseline that is assumed for a CPU can be far too low, and the difference is not the fault's.
        draw.baseline_watts += has_baseline(info) || info.part == Part::gpu ? info.idle_watts : watts;
    }
    return draw.watts > draw.baseline_watts ? std::optional{draw} : std::nullopt;
}

// The most by which a meter of CPUs is above a baseline that can be trusted. The node's meter serves if none is.
double IdleWatch::cpu_excess_watts(const MeterTree& tree) const {
    std::optional<double> of_cpus;
    std::optional<double> of_node;
    for (std::size_t meter = 0; meter < meters_.size(); ++meter) {
        const MeterInfo& info = tree.meters()[meter];
        const auto watts = watts_of(tree, meter);
        if (!watts || !has_baseline(info)) continue;
        if (info.part == Part::cpu) raise_to(of_cpus, std::optional{*watts - info.idle_watts});
        if (info.part == Part::rest) of_node = *watts - info.idle_watts;
    }
    return of_cpus.value_or(of_node.value_or(0));
}

std::optional<double> IdleWatch::judge_gpu_load(const MeterTree& tree, std::size_t meter) {
    const MeterInfo& info = tree.meters()[meter];
    const MeterSlot& slot = slot_.meters[meter];
    Symptom& load = meters_[meter].load;
    if (slot.was_held) {
        load.persistence.clear();
        return std::nullopt;
    }
    const auto watts = watts_of(tree, meter);
    const auto glance = unmetered_.glances.find(info.name);
    const bool is_busy =
        glance != unmetered_.glances.end() ? shows_work(glance->second, info) : 2 * slot.busy >= slot_.length;
    const double excess = watts.value_or(0) - info.idle_watts;
    const bool is_loaded = is_busy && excess >= least_load_watts;
    load.persistence.note(is_loaded, slot_.length, window_);
    if (!is_loaded) return std::nullopt;
    load.text = fmt::format("{} is busy at {:.0f} W, and no job holds it.", gpu_label(info.name), watts.value_or(0));
    return excess;
}

// Daemons can keep a few cores busy on a healthy node. So a small load counts only if it shows in the power, and only
// on an empty node, since file systems' daemons work for the jobs.
std::optional<double> IdleWatch::judge_cpu_load(const Node& node) {
    const double cores = slot_.outside_core_seconds / to_seconds(slot_.length);
    const bool is_loaded =
        cores >= std::max(0.5, 0.25 * node.cores) ||
        (!slot_.was_occupied && cores >= quiet_cores(node.cores) && cpu_excess_watts(node.tree) >= least_load_watts);
    cpu_load_.persistence.note(is_loaded, slot_.length, window_);
    if (!is_loaded) return std::nullopt;
    cpu_load_.text = fmt::format("Processes outside jobs keep {:.1f} cores busy.", cores);
    return to_joules(slot_.system) / to_seconds(slot_.length);
}

bool IdleWatch::judge_load(const Node& node) {
    std::optional<double> excess = judge_cpu_load(node);
    for (std::size_t meter = 0; meter < meters_.size(); ++meter) {
        if (node.tree.meters()[meter].part == Part::gpu) add_known(excess, judge_gpu_load(node.tree, meter));
    }
    const bool has_load = excess.has_value();
    const auto is_suspected = [](const WatchedMeter& meter) { return meter.load.persistence.is_suspected(); };
    if (!cpu_load_.persistence.is_suspected() && std::ranges::none_of(meters_, is_suspected)) {
        any_load_ = {};
        return has_load;
    }
    if (has_load) any_load_.text.clear();
    if (const auto draw = has_load ? draw_of_empty_node(node.tree) : std::nullopt) {
        // This has the fans and the power supplies too.
        raise_to(excess, std::optional{draw->watts - draw->baseline_watts});
        any_load_.text = fmt::format("The empty node draws {:.0f} W, against a baseline of {:.0f} W.", draw->watts,
                                     draw->baseline_watts);
    }
    // With a baseline that is too high, load can seem to cost nothing.
    if (excess.value_or(0) < 1) excess.reset();
    any_load_.persistence.note(has_load, slot_.length, window_, excess);
    return has_load;
}

void IdleWatch::judge_idle_power(const Node& node, std::size_t meter, bool has_load) {
    const MeterInfo& info = node.tree.meters()[meter];
    const MeterSlot& slot = slot_.meters[meter];
    WatchedMeter& watched = meters_[meter];
    // Fans and a lagging BMC show work for some minutes after it has ended.
    const bool is_cool = watched.at_rest >= window_ / 6;
    const bool was_working = slot.was_held || has_load || slot.busy > Duration{} || suspects_unmetered_load(node.tree);
    watched.at_rest = was_working ? Duration{} : watched.at_rest + slot_.length;
    const bool is_quiet =
        info.part == Part::gpu || slot_.outside_core_seconds < quiet_cores(node.cores) * to_seconds(slot_.length);
    const auto watts = watts_of(node.tree, meter);
    if (was_working || !is_cool || !is_quiet || !watts) {
        watched.idle.persistence.pass(slot_.length, window_);
        return;
    }
    watched.idle_watts.push_back(*watts);
    if (watched.idle_watts.size() > idle_slots_kept) watched.idle_watts.pop_front();
    const auto usual = node.learner.contradiction(info, meter, *watts);
    const auto excess = usual && *watts > usual->watts ? std::optional{*watts - usual->watts} : std::nullopt;
    watched.idle.persistence.note(usual.has_value(), slot_.length, window_, excess);
    if (!usual) return;
    watched.idle.text =
        fmt::format("{} draws {:.0f} W when idle, against {:.0f} W {}.", subject_of_meter(info), *watts, usual->watts,
                    usual->origin == BaselineOrigin::like_nodes ? "on like nodes" : "as its baseline");
}

std::optional<NodeFinding> IdleWatch::load_finding(WallTime now) const {
    std::vector<std::string> sentences;
    if (cpu_load_.persistence.is_present()) sentences.push_back(cpu_load_.text);
    for (const WatchedMeter& meter : meters_) {
        if (meter.load.persistence.is_present()) sentences.push_back(meter.load.text);
    }
    if (sentences.empty()) return std::nullopt;
    std::string text = first_sentences(sentences);
    add_sentence(text, any_load_.text);
    const Persistence& load = any_load_.persistence;
    return NodeFinding{"", NodeFault::unheld_load, text, load.since(now), load.watts(), load.joules()};
}

std::optional<NodeFinding> IdleWatch::idle_finding(const MeterTree& tree, WallTime now) const {
    const auto is_present = [&](std::size_t meter) { return meters_[meter].idle.persistence.is_present(); };
    NodeFinding finding{"", NodeFault::idle_power, "", now, {}, {}};
    std::vector<std::string> sentences;
    for (std::size_t meter = 0; meter < meters_.size(); ++meter) {
        if (!is_present(meter)) continue;
        const auto& [persistence, text] = meters_[meter].idle;
        sentences.push_back(text);
        finding.since = std::min(finding.since, persistence.since(now));
        // A meter's excess includes that of the meters inside it.
        if (is_inside(tree, meter, is_present)) continue;
        add_known(finding.watts, persistence.watts());
        add_known(finding.joules, persistence.joules());
    }
    if (sentences.empty()) return std::nullopt;
    finding.text = first_sentences(sentences);
    // The excess of load is taken over the baseline, so it has these watts already.
    if (load_finding(now)) finding.watts.reset();
    return finding;
}

NodeFindings IdleWatch::findings(const MeterTree& tree, WallTime now) const {
    NodeFindings all;
    for (const auto& finding : {load_finding(now), idle_finding(tree, now)}) {
        if (finding) all.push_back(*finding);
    }
    return all;
}

std::vector<IdleReading> IdleWatch::idle_readings(const MeterTree& tree) const {
    std::vector<IdleReading> readings;
    for (std::size_t meter = 0; meter < meters_.size(); ++meter) {
        const MeterInfo& info = tree.meters()[meter];
        if (info.modelled || info.stands_in_for || !tree.proven(meter)) continue;
        IdleReading& reading = readings.emplace_back(IdleReading{info.kind, std::nullopt});
        std::vector<double> sorted{meters_[meter].idle_watts.begin(), meters_[meter].idle_watts.end()};
        std::ranges::sort(sorted);
        // A node that is always busy must count too, or a few sick ones that have been drained would be the majority.
        if (info.idle_origin == BaselineOrigin::learned) reading.watts = info.idle_watts;
        if (!sorted.empty()) reading.watts = sorted[(sorted.size() - 1) / 2];
    }
    return readings;
}

}  // namespace sjoule
