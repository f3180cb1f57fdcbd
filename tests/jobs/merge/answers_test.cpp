#include "jobs/merge/answers.hpp"

#include "jobs/totals/summaries.hpp"

namespace sjoule::test::history {
namespace {

// One job of alice's and one of bob's, both in chem.
class TwoMembers : public JobSource {
public:
    explicit TwoMembers(const Settings& settings) : JobSource{site_of(settings)} {}

    void scan(const JobFilter&, const Viewer*, const VisitSummary& visit) const override {
        JobSummary job = ran(1);
        job.saving.trial = TrialArm::control;
        visit(job);
        job.user = "bob";
        visit(job);
    }
    [[nodiscard]] std::vector<Job> whole_jobs(JobHandle) const override { return {}; }
    [[nodiscard]] IntensitySeries intensities() const override { return {}; }
    [[nodiscard]] std::string intensity_source() const override { return {}; }
};

TEST(ProjectAnswer, SaysWhoseJobsItHasUnlessItHasAll) {
    const Settings settings;
    const auto chem = [&](const HistoryQuery& query, const Viewer& viewer) {
        return report_on_projects(TwoMembers{settings}, query, viewer).projects.at(0);
    };
    const ProjectReport own = chem({}, {1000, false, {}, "alice"});
    EXPECT_EQ(own.only_jobs_of, "alice");
    EXPECT_EQ(own.total.jobs, 1);
    EXPECT_TRUE(chem({}, {1000, false, {"chem"}, "alice"}).is_whole());
    EXPECT_TRUE(chem({}, {1000, false, {}, "carol", true}).is_whole());
    HistoryQuery query;
    query.filter.states = {JobState::completed};
    EXPECT_FALSE(chem(query, Viewer::root()).is_whole());
    query.filter.users = {"bob"};
    EXPECT_EQ(chem(query, Viewer::root()).only_jobs_of, "bob");
}

TEST(TrialAnswer, HasOnlyTheJobsThatTheAskerMayAddUp) {
    const Settings settings;
    HistoryQuery query;
    query.by = Grouping::cluster;
    query.with_trial = true;
    const auto jobs_for = [&](const Viewer& viewer) {
        return total_usage(TwoMembers{settings}, query, viewer).trial.value().control.jobs;
    };
    const Viewer member{1000, false, {}, "alice"};
    EXPECT_EQ(jobs_for(member), 1);
    EXPECT_EQ(jobs_for({1000, false, {}, "carol", true}), 2);
    query.all_users = true;
    EXPECT_EQ(jobs_for(member), 2);
    query.filter.users = {"bob"};
    EXPECT_EQ(jobs_for(member), 0);
}

}  // namespace
}  // namespace sjoule::test::history
