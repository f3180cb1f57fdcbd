#include "jobs/totals/trial.hpp"

#include <algorithm>
#include <cmath>

#include "core/model/erased.hpp"
#include "core/model/full_speed.hpp"

namespace sjoule {
namespace {

using TrialRun = TrialAnalysis::Run;

// The 97.5% point of Student's t, by the first terms of its Cornish-Fisher series. From 15 degrees of freedom on, that
// is right to 0.001.
double student_95(double degrees) { return standard_errors_in_95 + 2.372 / degrees + 2.823 / (degrees * degrees); }

// Least squares of a figure's logarithm on the arm, with a mean of its own for each stratum.
class StratifiedFit {
public:
    void add_stratum(const std::vector<TrialRun>& runs, double TrialRun::* figure, bool by_work) {
        const auto logarithm = [&](const TrialRun& run) { return std::log(run.*figure / (by_work ? run.units : 1)); };
        const auto count = static_cast<double>(runs.size());
        const double treated_share = static_cast<double>(std::ranges::count_if(runs, &TrialRun::is_treated)) / count;
        double mean = 0;
        for (const TrialRun& run : runs) mean += logarithm(run) / count;
        for (const TrialRun& run : runs)
            points_.push_back({(run.is_treated ? 1 : 0) - treated_share, logarithm(run) - mean, count});
        degrees_ += count - 1;
    }

    // The change from control to treated. Its variance comes from each job's own residual (HC2), since some kinds of
    // job vary far more than others.
    [[nodiscard]] TrialEffect change() const {
        double arm_squares = 0;
        double products = 0;
        for (const Centred& point : points_) {
            arm_squares += point.arm * point.arm;
            products += point.arm * point.value;
        }
        const double slope = products / arm_squares;
        double spread = 0;
        for (const auto& [arm, value, stratum_size] : points_) {
            const double leverage = 1 / stratum_size + arm * arm / arm_squares;
            spread += std::pow(arm * (value - slope * arm), 2) / (1 - leverage);
        }
        const double error = student_95(degrees_ - 1) * std::sqrt(spread) / arm_squares;
        return {std::expm1(slope), std::expm1(slope - error), std::expm1(slope + error)};
    }

private:
    // Less the means of its stratum.
    struct Centred {
        double arm = 0;
        double value = 0;
        double stratum_size = 0;
    };

    std::vector<Centred> points_;
    double degrees_ = 0;
};

// Scripts number their jobs, as in "relax-17".
std::string without_digits(const Text& name) {
    std::string rest = name.value_or("");
    std::erase_if(rest, [](char letter) { return letter >= '0' && letter <= '9'; });
    return rest;
}

double if_positive(Real value) { return value > 0 && std::isfinite(*value) ? *value : 0; }

}  // namespace

void TrialAnalysis::add(const JobRecord& job) {
    if (job.saving.trial.value_or(TrialArm::none) == TrialArm::none || !job.start) return;
    if (job.start < period_.since || (period_.until && job.start >= period_.until)) return;
    const EnergyFigures& energy = job.used.energy;
    const Run run{job.saving.trial == TrialArm::treated, energy.scope == Scope::node, if_positive(energy.joules),
                  if_positive(job.elapsed_seconds), if_positive(job.work.units)};
    TrialArmCounts& arm = run.is_treated ? counts_.treated : counts_.control;
    ++arm.jobs;
    if (was_slowed(job)) ++arm.slowed;
    if (is_one_of(job.state, JobState::failed, JobState::out_of_memory, JobState::node_fail)) ++arm.failed;
    if (job.state == JobState::timeout) ++arm.timed_out;
    if (!job.end) {
        ++arm.unfinished;
    } else if (run.joules == 0 || run.seconds == 0 || energy.coverage.value_or(0) < 0.99) {
        ++arm.unread;
    } else if (is_erased(job)) {
        // Nothing says any more which jobs it was like.
        ++arm.unmatched;
    } else {
        strata_[{job.user, without_digits(job.name), without_digits(job.tag), job.partition, job.node_count, job.cpus,
                 job.gpu_count}]
            .push_back(run);
    }
}

TrialReport TrialAnalysis::finish() const {
    TrialReport report = counts_;
    StratifiedFit energy;
    StratifiedFit time;
    for (const auto& [likeness, runs] : strata_) {
        const auto treated = std::ranges::count_if(runs, &Run::is_treated);
        const auto control = std::ssize(runs) - treated;
        const bool has_both = treated > 0 && control > 0;
        const auto count = has_both ? &TrialArmCounts::compared : &TrialArmCounts::unmatched;
        report.treated.*count += treated;
        report.control.*count += control;
        if (!has_both) continue;
        const bool by_work = std::ranges::all_of(runs, [](const Run& run) { return run.units > 0; });
        ++report.strata;
        if (by_work) report.jobs_by_work += std::ssize(runs);
        report.jobs_without_node_meter += std::ranges::count(runs, false, &Run::has_node_meter);
        energy.add_stratum(runs, &Run::joules, by_work);
        time.add_stratum(runs, &Run::seconds, by_work);
    }
    if (std::min(report.control.compared, report.treated.compared) < least_jobs_in_an_arm) return report;
    const TrialEffect more_energy = energy.change();
    report.saving = {-more_energy.share, -more_energy.high, -more_energy.low};
    report.slowdown = time.change();
    return report;
}

}  // namespace sjoule
