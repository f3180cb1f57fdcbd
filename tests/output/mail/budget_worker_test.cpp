#include "output/mail/budget_worker.hpp"

#include <gmock/gmock.h>

#include "core/model/text.hpp"
#include "jobs/merge/answers.hpp"
#include "jobs/totals/summaries.hpp"
#include "output/text/budget_text.hpp"
#include "support/fake_slurm.hpp"
#include "support/scratch.hpp"

namespace sjoule::test::history {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class BudgetedJobs : public JobSource {
public:
    explicit BudgetedJobs(const Settings& settings) : JobSource{site_of(settings)} {}

    // Like the store, it leaves out the jobs of other times.
    void scan(const JobFilter& filter, const Viewer*, const VisitSummary& visit) const override {
        for (const JobSummary& job : jobs) {
            if (filter.matches(job)) visit(job);
        }
    }
    [[nodiscard]] std::vector<Job> whole_jobs(JobHandle) const override { return {}; }
    [[nodiscard]] IntensitySeries intensities() const override { return {}; }
    [[nodiscard]] std::string intensity_source() const override { return {}; }

    std::vector<JobSummary> jobs{ran(1, "2025-12-20T10:00Z")};
};

// Chem has 100 kWh each month. Ada and Bea are its coordinators, and Alice its member.
class Budgets : public testing::Test {
protected:
    Budgets() {
        slurm.coordinators_by_login = Coordinators{{"ada", {"chem"}}, {"bea", {"chem", "phys"}}, {"cy", {"phys"}}};
        slurm.members_by_account = AccountMembers{{"chem", {"alice"}}};
        go_to("2026-01-11");
        restart();
    }

    void go_to(std::string_view time) { clock.date_error = (at(time) - clock.true_time()) / 1s * 1s; }

    void use(double kwh) {
        JobSummary& job = source.jobs.emplace_back(ran(static_cast<std::uint32_t>(source.jobs.size() + 1)));
        job.start = clock.wall() - 1h;
        job.end = clock.wall();
        set_energy(job, kwh);
    }

    void restart() {
        active.emplace(budgets, TimeZone{});
        worker.emplace(
            settings.slurm, *active, writer, slurm, clock,
            BudgetServices{[this] { return budgets; }, [] { return MailSettings{}; },
                           [this](const auto& read) {
                               return reader.read([&](const StoreReader& store) { read(source, store); });
                           },
                           [this](const MailSettings&, const std::string& to, const Email& email, bool) -> Result<> {
                               if (to == unreachable) return fail("cannot mail " + to);
                               mails_.push_back(to + ' ' + std::string{words(email.subject).at(5)});
                               return {};
                           }});
    }

    // Those of the next half hour, as "ada 80%".
    std::vector<std::string> mails() {
        for (unsigned round = 0; round < 60; ++round) clock.elapsed += worker->serve(round) / 1s * 1s;
        return std::exchange(mails_, {});
    }

    [[nodiscard]] BudgetStatus status(const Period& asked = {}, const TimeZone& zone = {}) const {
        return status_of_budgets(source, budgets, asked, zone, clock.wall()).at(0);
    }

    Settings settings;
    BudgetedJobs source{settings};
    std::vector<Budget> budgets{{"chem", BudgetUnit::kwh, 100, BudgetCycle::month}};
    std::string unreachable;
    ManualClock clock;
    FakeSlurm slurm{clock};
    Scratch folder{Scratch::in_memory()};
    WriteQueue writer{Store::open_to_write(folder / "hub.db", "test").value()};
    Store reader = Store::open_to_read(folder / "hub.db").value();
    std::optional<ActiveBudgets> active;
    std::optional<BudgetWorker> worker;

private:
    std::vector<std::string> mails_;
};

TEST_F(Budgets, EachShareIsMailedOnceEvenAcrossRestarts) {
    use(79);
    EXPECT_THAT(mails(), ElementsAre());
    use(1);
    EXPECT_THAT(mails(), ElementsAre("ada 80%", "bea 80%"));
    use(10);
    restart();
    EXPECT_THAT(mails(), ElementsAre());
    use(10);
    EXPECT_THAT(mails(), ElementsAre("ada 100%", "bea 100%"));
    // A late correction lowers the use for a while.
    source.jobs.pop_back();
    EXPECT_THAT(mails(), ElementsAre());
    use(50);
    restart();
    EXPECT_THAT(mails(), ElementsAre());
}

TEST_F(Budgets, AWeekWithNoJobAtAllMakesTheUseALowerBound) {
    for (const auto& [day, has_gap] : {std::pair{"2026-01-05", false}, {"2026-01-11", false}, {"2026-01-20", true}}) {
        go_to(day);
        use(1);
        EXPECT_EQ(status().is_lower_bound, has_gap) << day;
    }
}

TEST_F(Budgets, OnlyTheHighestShareIsMailedAndANewPeriodBeginsAfresh) {
    use(120);
    EXPECT_THAT(mails(), ElementsAre("ada 100%", "bea 100%"));
    go_to("2026-02-02");
    EXPECT_THAT(mails(), ElementsAre());
    use(85);
    EXPECT_THAT(mails(), ElementsAre("ada 80%", "bea 80%"));
}

TEST_F(Budgets, ARaisedAllowanceIsMailedWhenItIsPassedAnew) {
    use(105);
    EXPECT_THAT(mails(), ElementsAre("ada 100%", "bea 100%"));
    budgets[0].allowance = 110;
    EXPECT_THAT(mails(), ElementsAre());
    budgets[0].allowance = 200;
    use(50);
    EXPECT_THAT(mails(), ElementsAre());
    use(10);
    EXPECT_THAT(mails(), ElementsAre("ada 80%", "bea 80%"));
    budgets[0].allowance = 150;
    EXPECT_THAT(mails(), ElementsAre("ada 100%", "bea 100%"));
}

TEST_F(Budgets, AFailedMailIsTriedAgainForThatCoordinatorAlone) {
    use(90);
    unreachable = "ada";
    EXPECT_THAT(mails(), ElementsAre("bea 80%"));
    EXPECT_EQ(active->state()->health.at(0).verdict, Verdict::problem);
    restart();
    unreachable = "";
    EXPECT_THAT(mails(), ElementsAre("ada 80%"));
    EXPECT_EQ(active->state()->health.at(0).verdict, Verdict::ok);
}

TEST_F(Budgets, MailWaitsForSlurmAndGoesToTheAdminsIfThereIsNoCoordinator) {
    use(90);
    slurm.coordinators_by_login = fail("slurmdbd is down");
    EXPECT_THAT(mails(), ElementsAre());
    slurm.coordinators_by_login = Coordinators{};
    EXPECT_THAT(mails(), ElementsAre("root 80%"));
}

TEST_F(Budgets, AFileThatIsCaughtHalfWrittenCausesNoMail) {
    use(50);
    budgets[0].allowance = 10;
    worker->serve(0);
    budgets[0].allowance = 100;
    EXPECT_THAT(mails(), ElementsAre());
}

TEST_F(Budgets, OnlyTheProjectsPeopleAndTheSitesSeeIt) {
    mails();
    const auto sees = [&](const Viewer& viewer) {
        const auto counted = active->count(source, {}, viewer, clock.wall());
        EXPECT_EQ(active->latest({}, viewer).size(), counted.size());
        return !counted.empty();
    };
    EXPECT_TRUE(sees({1, false, {}, "alice"}));
    EXPECT_TRUE(sees({2, false, {"chem"}, "ada"}));
    EXPECT_TRUE(sees({3, false, {}, "dean", true}));
    EXPECT_TRUE(sees(Viewer::root()));
    EXPECT_FALSE(sees({4, false, {"phys"}, "cy"}));
    EXPECT_FALSE(sees({5, false, {}, ""}));
    slurm.members_by_account = fail("slurmdbd is down");
    mails();
    EXPECT_FALSE(sees({1, false, {}, "alice"}));
}

TEST_F(Budgets, TheUseIsThatOfUsageForItsPeriodOnTheSitesClocks) {
    source.jobs = random_jobs(5, 400);
    for (JobSummary& job : source.jobs) job.intensity = 100 + job.id->number;
    settings.site.pue = 1.5;
    go_to("2026-12-15");
    budgets = {{"a", BudgetUnit::kwh, 100, BudgetCycle::quarter}};
    const Period spring{{}, at("2026-05-05")};
    const BudgetStatus energy = status(spring, berlin());
    EXPECT_EQ(energy.since, at("2026-03-31T22:00Z"));
    EXPECT_EQ(energy.until, at("2026-06-30T22:00Z"));
    HistoryQuery query;
    query.filter.accounts = {"a"};
    query.filter.period = {energy.since, energy.until};
    const Tally total = total_usage(source, query, Viewer::root()).total;
    EXPECT_GT(total.kwh(), 100);
    EXPECT_EQ(energy.used, total.kwh());
    EXPECT_EQ(energy.is_lower_bound, total.is_short());
    EXPECT_EQ(energy.forecast(), std::nullopt);
    budgets[0].unit = BudgetUnit::kg_co2e;
    EXPECT_DOUBLE_EQ(status(spring, berlin()).used.value(), total.intensity.weighted_sum * 1.5 / 1000);
}

TEST_F(Budgets, TheForecastGoesOnAtTheMeanRateOnceATenthHasPassed) {
    go_to("2026-01-04");
    use(50);
    EXPECT_EQ(status().forecast(), std::nullopt);
    EXPECT_THAT(describe_budget_forecast(status()), HasSubstr("no forecast until the hub has seen 10%"));
    go_to("2026-01-11");
    EXPECT_DOUBLE_EQ(status().forecast().value(), 155);
    EXPECT_EQ(status().used_up_at(), at("2026-01-21"));
    EXPECT_EQ(describe_budget_forecast(status()),
              "If use goes on at its mean rate since 2026-01-01, it will be 155 kWh at the end, which is 155%. The "
              "allowance is then used up on 2026-01-21.");
}

TEST_F(Budgets, ItSaysWhenTheUseIsAnEstimateALowerBoundOrUnknown) {
    go_to("2026-01-07");
    EXPECT_EQ(status().used, 0);
    use(10);
    EXPECT_EQ(budget_amount(status(), status().used), "10.0");
    set_energy(source.jobs.back(), 10, Quality::estimated);
    EXPECT_EQ(budget_amount(status(), status().used), "~10.0");
    source.jobs.erase(source.jobs.begin());
    EXPECT_THAT(describe_budget_use(status()),
                HasSubstr("a lower bound, because the hub has no job from before 2026-01-06"));
    EXPECT_EQ(status().forecast(), std::nullopt);
    budgets[0].unit = BudgetUnit::kg_co2e;
    EXPECT_EQ(status().used, std::nullopt);
    source.jobs.clear();
    EXPECT_EQ(status().used, std::nullopt);
}

}  // namespace
}  // namespace sjoule::test::history
