#include "jobs/totals/trial.hpp"

#include <fmt/core.h>

#include <numbers>

#include "api/json/json.hpp"
#include "jobs/totals/summaries.hpp"
#include "output/text/trial_text.hpp"

namespace sjoule::test::history {
namespace {

JobSummary in_trial(bool is_treated, double joules, double seconds = 3600, const std::string& name = "md-run") {
    static const JobSummary usual = ran(1);
    JobSummary job = usual;
    job.name = name;
    job.saving.trial = is_treated ? TrialArm::treated : TrialArm::control;
    job.used.energy.joules = joules;
    job.used.energy.coverage = 1;
    job.elapsed_seconds = seconds;
    return job;
}

TrialReport trial_of(const std::vector<JobSummary>& jobs, const Period& period = {}) {
    TrialAnalysis analysis{period};
    for (const JobSummary& job : jobs) analysis.add(job);
    return analysis.finish();
}

// In each arm, half of the jobs are 10% above the others. The treated use 10% less energy and 5% more time.
std::vector<JobSummary> balanced_trial(int each_arm = 20) {
    std::vector<JobSummary> jobs;
    jobs.reserve(2 * static_cast<std::size_t>(each_arm));
    for (int i = 0; i < each_arm; ++i) {
        const double size = i % 2 == 0 ? 1 : 1.1;
        jobs.push_back(in_trial(false, 1000 * size, 100 * size));
        jobs.push_back(in_trial(true, 900 * size, 105 * size));
    }
    return jobs;
}

TEST(Trial, OneStratumGivesStudentsInterval) {
    const TrialReport trial = trial_of(balanced_trial());
    // The logarithms have a standard deviation of 0.048893 in each arm, and t for 38 degrees of freedom is 2.0244.
    const double error = 2.0244 * 0.048893 * std::sqrt(2.0 / 20);
    EXPECT_NEAR(trial.saving.value().share, 0.1, 1e-9);
    EXPECT_NEAR(trial.saving->low, 1 - 0.9 * std::exp(error), 1e-5);
    EXPECT_NEAR(trial.saving->high, 1 - 0.9 * std::exp(-error), 1e-5);
    EXPECT_NEAR(trial.slowdown.value().share, 0.05, 1e-9);
}

TEST(Trial, ComparesNoErasedJobsSinceTheyOnlySeemAlike) {
    std::vector<JobSummary> jobs = balanced_trial();
    for (JobSummary& job : jobs) job.user = "(erased)";
    const TrialReport trial = trial_of(jobs, {});
    EXPECT_EQ(trial.treated.unmatched + trial.control.unmatched, 40);
    EXPECT_FALSE(trial.saving);
}

TEST(Trial, CountsEveryJobInItsArmAndSaysWhichAreLeftOut) {
    std::vector<JobSummary> jobs = balanced_trial();
    jobs[0].state = JobState::failed;
    jobs[1].state = JobState::timeout;
    jobs[3].saving.method = SavingMethod::tuner;
    jobs[4].name = "md-run17";
    jobs.push_back(in_trial(true, 1e9, 1, "other"));
    jobs.emplace_back(in_trial(true, 1)).end.reset();
    jobs.emplace_back(in_trial(false, 1)).used.energy.coverage = 0.5;
    jobs.emplace_back(in_trial(false, 1)).start = at("2025-12-31T23:00Z");
    jobs.push_back(ran(2));
    const TrialReport trial = trial_of(jobs, {at("2026-01-01"), {}});
    const auto counts = [](const TrialArmCounts& arm) {
        return std::vector{arm.jobs,       arm.slowed, arm.failed,    arm.timed_out,
                           arm.unfinished, arm.unread, arm.unmatched, arm.compared};
    };
    EXPECT_EQ(counts(trial.control), (std::vector<std::int64_t>{21, 0, 1, 0, 0, 1, 0, 20}));
    EXPECT_EQ(counts(trial.treated), (std::vector<std::int64_t>{22, 1, 0, 1, 1, 0, 1, 20}));
    EXPECT_NEAR(trial.saving.value().share, 0.1, 1e-9);
}

TEST(Trial, JobsThatRunToTheirLimitAreComparedByTheirWorkIfAllReportIt) {
    std::vector<JobSummary> jobs = balanced_trial();
    for (JobSummary& job : jobs) job.work.units = job.saving.trial == TrialArm::treated ? 90 : 100;
    EXPECT_NEAR(trial_of(jobs).saving.value().share, 0, 1e-9);
    EXPECT_EQ(trial_of(jobs).jobs_by_work, 40);
    jobs[0].work.units.reset();
    EXPECT_NEAR(trial_of(jobs).saving.value().share, 0.1, 1e-9);
}

TEST(Trial, ItsTextAndTableComeThroughTheHub) {
    const auto received = [](const std::vector<JobSummary>& jobs) {
        UsageReport report;
        report.trial = trial_of(jobs);
        return parse_usage_json(render_json(report)).value();
    };
    const UsageReport report = received(balanced_trial());
    EXPECT_TRUE(contains(render_trial(report, {}), "Saving   10% (95% confidence interval 7.1% to 12.8%)"));
    EXPECT_EQ(cell(trial_table(report.trial.value()), "saving"), Cell{0.1});
    const UsageReport small = received(balanced_trial(19));
    EXPECT_TRUE(contains(render_trial(small, {}), "There are too few jobs."));
    EXPECT_EQ(cell(trial_table(small.trial.value()), "saving"), Cell{});
    EXPECT_TRUE(contains(render_trial(received({}), {}), "No job that matches was in the trial."));
}

// Kinds of job differ by orders of magnitude in energy and in number, and from 2% to 50% between runs. One job in 20
// fails at a random point. A third of the kinds report their work, and a quarter of the jobs cannot be slowed.
class SyntheticTrials {
public:
    TrialReport next(int jobs, double saving) {
        TrialAnalysis analysis;
        std::vector<std::pair<double, double>> kinds(200);
        for (auto& [joules, spread] : kinds) {
            joules = std::exp(15 + 3 * normal());
            spread = 0.02 * std::pow(25, uniform());
        }
        for (int count = 0; count < jobs; ++count) {
            const auto kind = static_cast<std::size_t>(std::pow(200, uniform()) - 1);
            const auto [joules, spread] = kinds.at(kind);
            const double size = std::exp(spread * normal()) * (uniform() < 0.05 ? uniform() : 1);
            const bool is_treated = uniform() < 0.5;
            const double effect = is_treated && uniform() < 0.75 ? std::log1p(-saving) / 0.75 : 0;
            JobSummary job = in_trial(is_treated, joules * size * std::exp(effect + 0.02 * normal()), 3600 * size);
            job.cpus = kind;
            if (kind % 3 == 1) job.work.units = size;
            analysis.add(job);
        }
        return analysis.finish();
    }

private:
    double uniform() { return (static_cast<double>(random_()) + 0.5) / 0x1p32; }
    double normal() {
        const double radius = std::sqrt(-2 * std::log(uniform()));
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }

    std::seed_seq seed_{21};
    std::mt19937 random_{seed_};
};

TEST(Trial, IsUnbiasedAndItsIntervalCoversTheTruthOnHeavyTailedJobs) {
    SyntheticTrials trials;
    for (const auto& [jobs, truth] : {std::pair{120, 0.0}, {120, 0.06}, {600, 0.0}, {600, 0.06}}) {
        double count = 0;
        double covered = 0;
        double errors = 0;
        double squares = 0;
        double widths = 0;
        while (count < 500) {
            const auto saving = trials.next(jobs, truth).saving;
            if (!saving) continue;
            ++count;
            covered += saving->low <= truth && truth <= saving->high ? 1 : 0;
            const double error = std::log1p(-truth) - std::log1p(-saving->share);
            errors += error;
            squares += error * error;
            widths += saving->high - saving->low;
        }
        const double standard_error = std::sqrt(squares) / count;
        fmt::print("{} jobs, saving {}: bias {:.4f} (standard error {:.4f}), covered {:.3f}, mean error {:.3f}\n", jobs,
                   truth, errors / count, standard_error, covered / count, widths / count / 2);
        EXPECT_LT(std::abs(errors / count), 3 * standard_error);
        // With few jobs, the heavy tails make the interval a little too wide.
        EXPECT_GT(covered / count, 0.92);
        EXPECT_LT(covered / count, jobs < 200 ? 0.99 : 0.98);
    }
}

}  // namespace
}  // namespace sjoule::test::history
