#include "jobs/merge/merge_phases.hpp"

#include <algorithm>
#include <numeric>

#include "core/model/mark.hpp"
#include "core/model/notes.hpp"
#include "jobs/merge/figures.hpp"
#include "jobs/merge/merge_use_curve.hpp"

namespace sjoule {
namespace {

using Parts = std::vector<const NodeUsage*>;

// The marks of all nodes in order of time. When several nodes got the same mark of a step, the first to get it counts.
std::vector<const PhaseMark*> marks_of_job(const Parts& parts) {
    using StepAndName = std::pair<std::string_view, std::string_view>;
    std::map<std::pair<StepAndName, int>, std::size_t> places;
    std::vector<const PhaseMark*> all;
    for (const NodeUsage* part : parts) {
        std::map<StepAndName, int> repeats;
        for (const PhaseMark& mark : part->marks) {
            const StepAndName which{mark.step, mark.name};
            const std::size_t place = places.try_emplace({which, repeats[which]++}, all.size()).first->second;
            if (place == all.size()) all.push_back(&mark);
            if (mark.at < all[place]->at) all[place] = &mark;
        }
    }
    std::ranges::stable_sort(all, {}, &PhaseMark::at);
    return all;
}

// A span ends where the next begins.
struct MarkedSpan {
    std::size_t phase = 0;
    WallTime from;
    Duration suspended_before{};
};

struct PhaseTally {
    std::string_view name;
    Use use{};
    double node_seconds = 0;
    double interpolated_seconds = 0;
    bool knows_gpu_use = true;
};

// Whole numbers in proportion to the weights, which add up to `total`.
std::vector<double> whole_shares(double total, const std::vector<double>& weights) {
    const double all = std::accumulate(weights.begin(), weights.end(), 0.0);
    std::vector<double> shares;
    double so_far = 0;
    double given = 0;
    for (const double weight : weights) {
        so_far += weight;
        const double due = all > 0 ? std::round(total * so_far / all) : total;
        shares.push_back(due - std::exchange(given, due));
    }
    return shares;
}

class PhaseMerger {
public:
    PhaseMerger(const Parts& parts, Job& job) : job_{job} {
        WallTime start = parts.front()->first_seen;
        for (const NodeUsage* part : parts) start = std::min(start, part->first_seen);
        if (start - *job.start > slurm_precision) start = *job.start;
        begin_span(first_phase_name, start, {});
        for (const PhaseMark* mark : marks_of_job(parts)) {
            if (mark->name == phases_[spans_.back().phase].name) continue;
            // After one node has stopped keeping marks, those of the others are incomplete.
            const bool overflows = mark->name == overflow_phase_name || spans_.size() > most_phase_marks;
            begin_span(overflows ? overflow_phase_name : mark->name, std::max(mark->at, start), mark->suspended);
            if (!overflows) continue;
            job.notes.push_back(notes::too_many_phases(most_phase_marks, overflow_phase_name));
            break;
        }
        const double seconds = job.elapsed_seconds.value_or(0) + job.suspended_seconds.value_or(0);
        end_ = std::max<WallTime>(start + std::llround(seconds * 1000) * 1ms, spans_.back().from);
    }

    void add_part(const NodeUsage& part, const NodeShare& share, const MergeContext& context) {
        std::vector<PhaseTally> own(phases_.size());
        UseCurve curve{part, context};
        UseSoFar before{{}, part.first_seen, part.first_seen};
        for (std::size_t i = 0; i < spans_.size(); ++i) {
            const bool is_last = i + 1 == spans_.size();
            const WallTime from = std::clamp(spans_[i].from, part.first_seen, std::max(part.first_seen, part.until));
            const WallTime to = std::max(from, is_last ? part.until : std::min(end_of(i), part.until));
            UseSoFar after = is_last ? UseSoFar{curve.total(), to, to} : curve.at(end_of(i));
            // Totals can fall, when a GPU proves not to be the job's.
            after.use.combine(curve.total(), [](double& amount, double most) { amount = std::min(amount, most); });
            after.use.combine(before.use, [](double& amount, double least) { amount = std::max(amount, least); });

            PhaseTally& tally = own[spans_[i].phase];
            tally.use.combine(after.use, [](double& sum, double amount) { sum += amount; });
            tally.use.combine(before.use, [](double& sum, double amount) { sum -= amount; });
            const auto unread =
                (std::clamp(before.read_after, from, to) - from) + (to - std::clamp(after.read_before, from, to));
            tally.interpolated_seconds += to_seconds(std::min(unread, to - from));
            tally.node_seconds += to_seconds(to - from);
            tally.knows_gpu_use = tally.knows_gpu_use && before.knows_gpu_use && after.knows_gpu_use;
            before = after;
        }
        for (std::size_t i = 0; i < own.size(); ++i) {
            if (share.without_gpus.contains(&part)) own[i].use.covered = own[i].use.covered_whole = 0;
            weaken_if_interpolated(own[i]);
            // Then add_unseen_nodes() counts its time.
            if (is_partly_unseen(share)) own[i].node_seconds = 0;
            add_tally(phases_[i], own[i]);
        }
    }

    static bool is_partly_unseen(const NodeShare& share) { return share.problem && !share.given_back; }

    void add_unseen_nodes(int count) {
        for (std::size_t i = 0; i < spans_.size(); ++i)
            phases_[spans_[i].phase].node_seconds += count * to_seconds(end_of(i) - spans_[i].from);
    }

    void publish() {
        for (const PhaseTally& tally : phases_) {
            PhaseFigures& phase = job_.phases.emplace_back(PhaseFigures{std::string{tally.name}, 0, {}});
            phase.energy.coverage = coverage_of_phase(tally);
            phase.interpolated_seconds = rounded(tally.interpolated_seconds, 3);
            if (const Real use = tally.knows_gpu_use ? ratio(tally.use.gpu_busy, tally.use.gpu_watched) : std::nullopt)
                phase.gpu_utilization = std::clamp(*use, 0.0, 1.0);
        }
        publish_times();
        for (PhaseFigures& phase : job_.phases) {
            // A driver's readings of use are too coarse for less.
            if (phase.elapsed_seconds < 1) phase.gpu_utilization.reset();
        }
        if (job_.used.energy.joules) publish_energy_by_phase();
    }

private:
    void begin_span(std::string_view name, WallTime from, Duration suspended_before) {
        const auto phase =
            static_cast<std::size_t>(std::ranges::find(phases_, name, &PhaseTally::name) - phases_.begin());
        if (phase == phases_.size()) phases_.push_back({name});
        if (!spans_.empty()) suspended_before = std::max(suspended_before, spans_.back().suspended_before);
        spans_.push_back({phase, from, suspended_before});
    }

    [[nodiscard]] WallTime end_of(std::size_t span) const {
        return span + 1 < spans_.size() ? spans_[span + 1].from : end_;
    }

    // Energy that was divided by time is no longer a measurement of this phase.
    static void weaken_if_interpolated(PhaseTally& tally) {
        if (tally.interpolated_seconds <= 0) return;
        const Quality best =
            2 * tally.interpolated_seconds > tally.node_seconds ? Quality::estimated : Quality::apportioned;
        if (best == Quality::estimated && tally.use.gpu_watched > 0) tally.knows_gpu_use = false;
        auto& amounts = tally.use.by_quality;
        for (std::size_t i = 0; i < index_of(best); ++i) amounts.at(index_of(best)) += std::exchange(amounts.at(i), 0);
    }

    static void add_tally(PhaseTally& total, const PhaseTally& more) {
        total.use.combine(more.use, [](double& sum, double amount) { sum += amount; });
        total.node_seconds += more.node_seconds;
        total.interpolated_seconds = std::max(total.interpolated_seconds, more.interpolated_seconds);
        total.knows_gpu_use = total.knows_gpu_use && more.knows_gpu_use;
    }

    [[nodiscard]] Real coverage_of_phase(const PhaseTally& tally) const {
        const EnergyFigures& whole = job_.used.energy;
        if (whole.coverage == 1) return 1;
        const Real share =
            ratio(whole.scope == Scope::node ? tally.use.covered_whole : tally.use.covered, tally.node_seconds);
        if (!share) return std::nullopt;
        return *share > 0.999 ? 1 : std::max(*share, 0.0);
    }

    void publish_times() {
        const auto since_start = [&](WallTime time) { return rounded(to_seconds(time - *job_.start), 3); };
        for (std::size_t i = 0; i < spans_.size(); ++i) {
            const double suspended_after =
                i + 1 < spans_.size() ? to_seconds(spans_[i + 1].suspended_before) : job_.suspended_seconds.value_or(0);
            const double length = to_seconds(end_of(i) - spans_[i].from);
            const double suspended = std::clamp(suspended_after - to_seconds(spans_[i].suspended_before), 0.0, length);
            PhaseFigures& phase = job_.phases[spans_[i].phase];
            phase.elapsed_seconds = rounded(*phase.elapsed_seconds + length - suspended, 3);
            phase.spans.push_back({since_start(spans_[i].from), since_start(end_of(i))});
        }
    }

    // The job's whole joules are shared out, so that the phases add up to them exactly.
    void publish_energy_by_phase() {
        const EnergyFigures& whole = job_.used.energy;
        const auto share_out = [&](Real EnergyFigures::* figure, auto&& weight_of) {
            if (!(whole.*figure)) return;
            const auto weight = [&](const PhaseTally& tally) { return std::max(weight_of(tally.use), 0.0); };
            const auto shares = whole_shares(*(whole.*figure), to_vector(phases_, weight));
            for (std::size_t i = 0; i < shares.size(); ++i) job_.phases[i].energy.*figure = shares[i];
        };
        constexpr std::array parts{&EnergyFigures::cpu_joules, &EnergyFigures::dram_joules, &EnergyFigures::gpu_joules,
                                   &EnergyFigures::rest_joules};
        for (std::size_t i = 0; i < parts.size(); ++i)
            share_out(parts.at(i), [&](const Use& use) { return use.by_part.at(i); });
        share_out(&EnergyFigures::held_joules, [](const Use& use) { return use.held; });

        for (std::size_t i = 0; i < phases_.size(); ++i) {
            EnergyFigures& energy = job_.phases[i].energy;
            for (const auto part : parts) add_known(energy.joules, energy.*part);
            // No node was read in this phase.
            if (energy.joules == 0 && energy.coverage == 0) {
                energy = {};
                energy.coverage = 0;
                continue;
            }
            energy.held_joules = std::min(energy.held_joules, energy.joules);
            energy.used_joules = energy.joules.value_or(0) - energy.held_joules.value_or(0);
            energy.scope = whole.scope;
            publish_quality(phases_[i].use, energy);
        }
    }

    void publish_quality(const Use& use, EnergyFigures& energy) const {
        // Less than this is the rounding of sums and differences.
        constexpr double least_joules = 1e-3;
        const auto weights =
            to_vector(use.by_quality, [](double amount) { return amount < least_joules ? 0 : amount; });
        const auto shares = whole_shares(energy.joules.value_or(0), weights);
        for (std::size_t i = 0; i < shares.size(); ++i) {
            energy.by_quality.joules.at(i) = shares[i];
            if (weights[i] > 0) energy.quality = static_cast<Quality>(i);
        }
        if (!energy.quality) energy.quality = job_.used.energy.quality;
    }

    Job& job_;
    std::vector<PhaseTally> phases_;  // In the order in which they first began.
    std::vector<MarkedSpan> spans_;
    WallTime end_;
};

// Every task may report the same count, so the counts are not added.
WorkFigures work_of(const Parts& parts, Real joules) {
    WorkFigures work;
    for (const NodeUsage* part : parts) raise_to(work.units, part->units_done);
    if (joules && work.units > 0) work.joules_per_unit = *joules / *work.units;
    return work;
}

bool may_have_lost_marks(const std::vector<NodeShare>& shares, const Job& job) {
    const auto was_unheard = [](const NodeShare& share) {
        return share.problem == notes::no_readings || share.problem == notes::no_answer ||
               share.problem == notes::partly_watched || share.problem == notes::not_asked;
    };
    return std::ranges::any_of(shares, was_unheard) ||
           std::ranges::any_of(job.notes, [](const Note& note) { return note == notes::agent_down; });
}

}  // namespace

void merge_phases(const std::vector<NodeShare>& shares, int unnamed_nodes, const MergeContext& context, Job& job) {
    Parts parts;
    for (const NodeShare& share : shares) parts.insert(parts.end(), share.parts.begin(), share.parts.end());
    job.work = work_of(parts, job.used.energy.joules);
    const bool has_phases = std::ranges::any_of(parts, [](const NodeUsage* part) { return !part->marks.empty(); });
    if ((has_phases || job.work.units) && may_have_lost_marks(shares, job))
        job.notes.push_back(notes::marks_maybe_lost());
    if (!has_phases || !job.start) return;

    PhaseMerger merger{parts, job};
    merger.add_unseen_nodes(unnamed_nodes +
                            static_cast<int>(std::ranges::count_if(shares, PhaseMerger::is_partly_unseen)));
    for (const NodeShare& share : shares) {
        for (const NodeUsage* part : share.parts) merger.add_part(*part, share, context);
    }
    merger.publish();
}

}  // namespace sjoule
