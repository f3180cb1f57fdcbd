#include "jobs/workflows/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "jobs/advice/phrases.hpp"
#include "jobs/totals/prices.hpp"
#include "jobs/totals/ratios.hpp"

namespace sjoule {
namespace {

// A smaller share or difference than this changes no conclusion.
constexpr double notable_share = 0.05;

std::string label_of(const WorkflowReport& report) {
    const char* kind = report.run.basis == RunBasis::tag ? "tag " : "run ";
    if (report.run.basis == RunBasis::job_id) kind = report.repeats.seconds ? "array " : "job ";
    return kind + printable(report.run.id);
}

// Apportioned energy comes from the same meters as measured energy.
std::array<double, 3> shares_by_origin(const Tally& tally) {
    const auto [measured, apportioned, accounting, estimated] = tally.joules_by_quality;
    const double all = measured + apportioned + accounting + estimated;
    return {(measured + apportioned) / all, accounting / all, estimated / all};
}

std::string origin_in_words(const Tally& tally) {
    constexpr std::array<const char*, 3> words{"measured", "Slurm's figure", "estimated"};
    const auto shares = shares_by_origin(tally);
    std::string text;
    for (std::size_t i = 0; i < shares.size(); ++i) {
        if (shares.at(i) > 0.995) return words.at(i);
        if (shares.at(i) >= 0.005)
            text += fmt::format("{}{} {}", text.empty() ? "" : " and ", rules::percent(shares.at(i)), words.at(i));
    }
    return text;
}

bool differ(Real first, Real other) {
    return first && other && std::abs(*first - *other) > notable_share * std::max(*first, *other);
}

class Warnings {
public:
    void check_alone(const WorkflowReport& report) {
        const JobSums& sums = report.sums;
        const std::string label = label_of(report);
        if (sums.unfinished > 0) add("unfinished", "{} has not ended, so its figures are not final.", label);
        if (const std::int64_t stopped = sums.failed + sums.cancelled; stopped > 0) {
            add("failed", "{} has {} that did not complete, so it may not have done the same work.", label,
                counted(stopped, "job"));
        }
        if (!sums.tally.joules.value()) {
            add("incomplete", "The energy of {} is unknown.", label);
        } else if (sums.tally.is_short()) {
            add("incomplete", "The energy of {} is a lower bound, because some readings are missing.", label);
        }
        if (sums.tally.intensity.value() && mean_intensity(sums.tally).basis < full_coverage)
            add("incomplete", "The carbon of {} is known for only some of its energy.", label);
        if (sums.joules_per_unit() && sums.work_joules < (1 - notable_share) * sums.tally.joules.amount) {
            add("work", "The energy per unit of {} rests on the {} of its energy for which work was reported.", label,
                rules::percent(sums.work_joules / sums.tally.joules.amount));
        }
        if (report.run.has_overlap) add("overlap", "{} has the jobs of two or more runs.", label);
    }

    void check_energy(const WorkflowReport& first, const WorkflowReport& other) {
        const Tally& ours = first.sums.tally;
        const Tally& theirs = other.sums.tally;
        if (ours.joules.amount <= 0 || theirs.joules.amount <= 0) return;
        const auto a = shares_by_origin(ours);
        const auto b = shares_by_origin(theirs);
        if (std::abs(a[0] - b[0]) > notable_share || std::abs(a[2] - b[2]) > notable_share) {
            add("quality", "The energy of {} is {}, and that of {} is {}. They are not comparable.", label_of(first),
                origin_in_words(ours), label_of(other), origin_in_words(theirs));
        } else if (std::max(a[2], b[2]) > notable_share) {
            add("estimated",
                "The energy of {} and {} is estimated from the hardware held, its use and the time. A change in "
                "the power of the work itself does not show.",
                label_of(first), label_of(other));
        }
        const auto node_share = [](const Tally& tally) {
            return tally.joules_by_scope.at(index_of(Scope::node)) / tally.joules.amount;
        };
        if (std::abs(node_share(ours) - node_share(theirs)) > notable_share) {
            const bool first_has_more = node_share(ours) > node_share(theirs);
            add("scope", "More of the energy of {} than of {} is known to cover whole nodes. They are not comparable.",
                label_of(first_has_more ? first : other), label_of(first_has_more ? other : first));
        }
        if (differ(ours.intensity.value(), theirs.intensity.value())) {
            add("intensity",
                "The grid's intensity was {:.0f} g/kWh for {} and {:.0f} g/kWh for {}, so their carbon also "
                "differs by when they ran.",
                *ours.intensity.value(), label_of(first), *theirs.intensity.value(), label_of(other));
        }
    }

    void check_work(const WorkflowReport& first, const WorkflowReport& other) {
        const auto repeats = [](const WorkflowReport& report) {
            return report.repeats.seconds ? report.repeats.seconds->count : 1;
        };
        if (repeats(first) != repeats(other)) {
            add("repeats", "{} has {} and {} has {}, so compare their means and not their totals.", label_of(first),
                counted(repeats(first), "repeat"), label_of(other), repeats(other));
        } else if (differ(first.sums.work_units, other.sums.work_units)) {
            add("work", "{} and {} did different amounts of work, so compare their energy per unit.", label_of(first),
                label_of(other));
        }
        const auto& ours = first.hardware;
        const auto& theirs = other.hardware;
        for (const auto kind : {&HardwareUsed::gpu_types, &HardwareUsed::cpu_models, &HardwareUsed::partitions,
                                &HardwareUsed::clusters}) {
            if ((ours.*kind).empty() || (theirs.*kind).empty() || ours.*kind == theirs.*kind) continue;
            add("hardware", "{} and {} ran on different hardware or partitions.", label_of(first), label_of(other));
            break;
        }
    }

    // Where only one side has repeats, the other's single figure is taken to scatter as much.
    void check_noise(const WorkflowReport& first, const WorkflowReport& other) {
        const auto& ours = first.repeats.joules;
        const auto& theirs = other.repeats.joules;
        const Real a = figure_of(first, ComparedFigure::mean_joules);
        const Real b = figure_of(other, ComparedFigure::mean_joules);
        if ((!ours && !theirs) || !a || !b) return;
        const auto variance = [](const std::optional<Scatter>& own, const std::optional<Scatter>& borrowed) {
            return std::pow((own ? own : borrowed)->deviation.value_or(0), 2) / (own ? rules::as_real(own->count) : 1);
        };
        if (std::abs(*a - *b) >= 2 * std::sqrt(variance(ours, theirs) + variance(theirs, ours))) return;
        add("noise", "The mean energies of {} and {} differ by less than two standard errors, so that may be chance.",
            label_of(first), label_of(other));
    }

    std::vector<Advice> all;

private:
    template <class... Arguments>
    void add(const char* id, fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
        std::string text = fmt::format(pattern, std::forward<Arguments>(arguments)...);
        text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
        all.push_back({id, std::move(text)});
    }
};

}  // namespace

Real figure_of(const WorkflowReport& report, ComparedFigure figure) {
    const JobSums& sums = report.sums;
    const Tally& tally = sums.tally;
    const bool is_own_repeat = tally.jobs_that_ran == 1 || report.run.basis != RunBasis::job_id;
    const auto mean = [&](const std::optional<Scatter>& scatter, Real own) {
        if (scatter) return Real{scatter->mean};
        return is_own_repeat && !report.repeats.seconds ? own : std::nullopt;
    };
    switch (figure) {
        case ComparedFigure::joules:
            return tally.joules.value();
        case ComparedFigure::elapsed_seconds:
            return sums.elapsed_seconds();
        case ComparedFigure::job_seconds:
            return sums.job_seconds;
        case ComparedFigure::carbon_grams:
            return tally.intensity.jobs > 0 ? Real{tally.intensity.weighted_sum * report.site.pue} : std::nullopt;
        case ComparedFigure::cost:
            return cost_of(tally, report.site);
        case ComparedFigure::joules_per_unit:
            return sums.joules_per_unit();
        case ComparedFigure::mean_joules:
            return mean(report.repeats.joules, tally.joules.value());
        case ComparedFigure::mean_seconds:
            return mean(report.repeats.seconds, sums.elapsed_seconds());
    }
    return std::nullopt;
}

std::optional<Scatter> scatter_beside(const WorkflowReport& report, ComparedFigure figure) {
    if (figure == ComparedFigure::mean_joules) return report.repeats.joules;
    if (figure == ComparedFigure::mean_seconds) return report.repeats.seconds;
    return figure == ComparedFigure::joules_per_unit ? report.repeats.joules_per_unit : std::nullopt;
}

Real relative_difference(const WorkflowReport& first, const WorkflowReport& other, ComparedFigure figure) {
    const Real ours = figure_of(first, figure);
    const Real theirs = figure_of(other, figure);
    return ours > 0 && theirs ? Real{*theirs / *ours - 1} : std::nullopt;
}

std::vector<Advice> comparison_warnings(const std::vector<WorkflowReport>& reports) {
    Warnings warnings;
    for (std::size_t i = 1; i < reports.size(); ++i) {
        warnings.check_energy(reports.front(), reports[i]);
        warnings.check_work(reports.front(), reports[i]);
        warnings.check_noise(reports.front(), reports[i]);
    }
    for (const WorkflowReport& report : reports) warnings.check_alone(report);
    return std::move(warnings.all);
}

}  // namespace sjoule
