#include "site/plan/small_dump.hpp"

namespace sjoule::test {
namespace {

constexpr double year_in_kilohours = 8.76;
const DailyJob healthy{.hours = 12, .name = "healthy"};

// The same jobs, each changed as if a hub had given it.
class EditedSource final : public JobSource {
public:
    EditedSource(const JobSource& jobs, std::function<void(JobSummary&)> edit)
        : JobSource{jobs.site()}, jobs_{jobs}, edit_{std::move(edit)} {}

    void scan(const JobFilter& filter, const Viewer* owner, const VisitSummary& visit) const override {
        jobs_.scan(filter, owner, [&](JobSummary job) {
            edit_(job);
            visit(job);
        });
    }
    [[nodiscard]] std::vector<Job> whole_jobs(JobHandle handle) const override { return jobs_.whole_jobs(handle); }
    [[nodiscard]] IntensitySeries intensities() const override { return jobs_.intensities(); }
    [[nodiscard]] std::string intensity_source() const override { return jobs_.intensity_source(); }

private:
    const JobSource& jobs_;
    std::function<void(JobSummary&)> edit_;
};

IntensitySlots steady_grid() { return {{SmallDump::day(-5), SmallDump::day(30), 200}}; }

// The sun shines from noon to 6 pm.
IntensitySlots sunny_grid() {
    IntensitySlots slots;
    for (WallTime time = SmallDump::day(-5); time < SmallDump::day(30); time += 6h)
        slots.push_back({time, time + 6h, slots.size() % 4 == 2 ? 100.0 : 400.0});
    return slots;
}

TEST(SavingsPlan, PowerDownSavesTheEmptyHoursLessTheBoots) {
    Settings settings;
    settings.site.price_per_kwh = 0.25;
    settings.site.pue = 1.5;
    const Lever lever = SmallDump{{healthy}, steady_grid(), settings}.lever("power-down");
    const double kwh = 365 * ((12 - (15 + 0.5 + 4) / 60) * 18 * 0.95 - 4.0 / 60 * (60 - 18)) / 1000;
    EXPECT_NEAR(lever.kwh.value_or(0), kwh, 1e-3);
    EXPECT_NEAR(lever.cost.value_or(0), 0.25 * kwh, 1e-3);
    EXPECT_NEAR(lever.carbon_grams.value_or(0), 200 * 1.5 * kwh, 1);
    EXPECT_EQ(lever.kwh_with_nodes_up, 0);
}

TEST(SavingsPlan, PowerDownTakesTheLedgersWattsAndPromisesNothingTwice) {
    SmallDump dump{{healthy}};
    const double by_model = dump.lever("power-down").kwh.value_or(0);
    dump.inputs.cluster.metered_since = {{"n1", SmallDump::day(-2)}};
    dump.inputs.idle_joules = dump.inputs.measured_idle_joules = 2 * 18 * 12 * 3600 * SmallDump::days;
    EXPECT_NEAR(dump.lever("power-down").kwh.value_or(0), 2 * by_model, 1e-3);

    dump.inputs.off_node_seconds = 11.75 * 3600 * SmallDump::days;
    dump.inputs.idle_joules = dump.inputs.measured_idle_joules = 2 * 18 * 0.25 * 3600 * SmallDump::days;
    EXPECT_EQ(dump.lever("power-down").kwh, 0);
    EXPECT_TRUE(mentions(dump.lever("power-down").text, "already"));
}

TEST(SavingsPlan, ANodeWhoseLedgerEndedLongAgoHasNothingToPowerDown) {
    SmallDump dump{{{.hours = 12}, {.hours = 1, .cpus = 1, .name = "b"}}};
    dump.inputs.cluster.metered_since = {{"n1", SmallDump::day(-2)}};
    const std::string alone = dump.lever("power-down").text;
    dump.inputs.cluster.metered_since["old"] = SmallDump::day(-400);
    EXPECT_NE(dump.lever("power-down").text, alone);
    dump.inputs.cluster.metered_until = {{"old", SmallDump::day(-100)}};
    dump.inputs.cluster.metered_since["later"] = SmallDump::day(400);
    EXPECT_EQ(dump.lever("power-down").text, alone);
    EXPECT_TRUE(mentions(dump.lever("power-down").command, "--cpus 11 "));
}

TEST(SavingsPlan, AFailedJobOnIdleGpusIsInOneLever) {
    const SmallDump dump{{healthy, {.hosts = "g1", .hours = 12, .state = "FAILED", .gpus = 4}}};
    const Lever failed = dump.lever("failed-jobs");
    EXPECT_NEAR(failed.kwh_with_nodes_up.value_or(0), 42 * year_in_kilohours / 2, 1e-3);
    EXPECT_NEAR(failed.freed_gpu_hours.value_or(0), 4 * 12 * 365, 1e-3);
    EXPECT_EQ(dump.lever("idle-gpus").high_kwh, 0);
    EXPECT_EQ(dump.lever("energy-save").high_kwh, 0);
}

TEST(SavingsPlan, OnlyARepeatedFailureIsTakenToBeAvoided) {
    const DailyJob failing{.hosts = "n2", .from_hour = 12, .hours = 6, .state = "FAILED"};
    const Lever repeated = SmallDump{{healthy, failing}}.lever("failed-jobs");
    EXPECT_NEAR(repeated.kwh_with_nodes_up.value_or(0), 42 * year_in_kilohours / 4, 1e-3);
    EXPECT_GT(repeated.kwh, repeated.kwh_with_nodes_up);
    EXPECT_LT(repeated.kwh, 60 * year_in_kilohours / 4);

    const DailyJob cured{.hosts = "n2", .from_hour = 18, .hours = 1};
    const Lever first = SmallDump{{healthy, failing, cured}}.lever("failed-jobs");
    EXPECT_EQ(first.kwh, 0);
    EXPECT_GT(first.high_kwh, 60 * year_in_kilohours / 4);
}

TEST(SavingsPlan, AFullClusterGainsCapacityAndSavesNoEnergy) {
    const SavingsPlan plan = SmallDump{{{.name = "b"}, {.hosts = "n2", .state = "FAILED"}}}.plan();
    const Lever failed = lever_in(plan, "failed-jobs");
    EXPECT_EQ(failed.kwh, 0);
    EXPECT_NEAR(failed.freed_core_hours.value_or(0), 10 * 8760, 1e-2);
    EXPECT_EQ(lever_in(plan, "power-down").kwh, 0);
    EXPECT_TRUE(mentions(plan.notes.back(), "full for 100%"));
}

TEST(SavingsPlan, IdleGpusSaveEnergyOnlyIfTheirNodesGoOff) {
    const DailyJob busy{.hosts = "g1", .hours = 6, .name = "b", .gpus = 4, .gpu_use = 0.9};
    const Lever lever = SmallDump{{busy, {.hosts = "g2", .from_hour = 12, .hours = 6, .gpus = 4}}}.lever("idle-gpus");
    EXPECT_NEAR(lever.freed_gpu_hours.value_or(0), 4 * 4.5 * 365, 1e-2);
    EXPECT_EQ(lever.freed_core_hours, 0) << "Its CPUs work.";
    EXPECT_EQ(lever.kwh_with_nodes_up, 0);
    EXPECT_NEAR(lever.kwh.value_or(0), 0.93 * 55 * 4 * 4.5 * 0.365, 5);
    EXPECT_TRUE(mentions(lever.text, "saves no energy"));
}

TEST(SavingsPlan, AHubShowsWhichOfAJobsGpusWereIdle) {
    SmallDump dump{{{.hosts = "g1", .hours = 6, .gpus = 4, .gpu_use = 0.25},
                    {.hosts = "g1", .hours = 6, .name = "b", .gpus = 4, .gpu_use = 1}}};
    EXPECT_EQ(dump.lever("idle-gpus").freed_gpu_hours, 0);
    const EditedSource hub{dump.source(), [](JobSummary& job) {
                               job.gpu.utilization = job.gpu.peak_utilization;
                               job.used.energy.coverage = 1;
                               job.metered_gpus = 4;
                               job.gpus_under_threshold = 4;  // They are small ones.
                           }};
    dump.inputs.has_policy_rules = true;
    const Lever lever = lever_in(plan_savings(hub, dump.inputs), "idle-gpus");
    EXPECT_NEAR(lever.freed_gpu_hours.value_or(0), 3 * 4.5 * 365, 1e-2);
    EXPECT_EQ(lever.command, "sjoule policy replay");
}

TEST(SavingsPlan, FewerCpusFreeNothingWhereJobsHaveWholeNodes) {
    const DailyJob serial{.hours = 12, .cpu_use = 0.1};
    const Lever shared = SmallDump{{serial, healthy}}.lever("over-sized-requests");
    EXPECT_NEAR(shared.freed_core_hours.value_or(0), 9 * 12 * 365, 1e-2);
    EXPECT_EQ(shared.kwh_with_nodes_up, 0);
    EXPECT_EQ(SmallDump{{serial}}.lever("over-sized-requests").freed_core_hours, 0);
}

TEST(SavingsPlan, SlowsOnlyJobsThatHoldADeviceAndRunAtFullSpeed) {
    const SmallDump dump{{{.hours = 4, .cpus = 64}, {.hosts = "small1", .name = "b"}}};
    EXPECT_NEAR(dump.lever("energy-save").kwh.value_or(0), 0.3 * 0.0461 * 64 * 6 * 4 * 0.365, 1e-3);
    const EditedSource hub{dump.source(), [](JobSummary& job) { job.saving.allowed_slowdown = 0.05; }};
    EXPECT_EQ(lever_in(plan_savings(hub, dump.inputs), "energy-save").high_kwh, 0);
}

TEST(SavingsPlan, DelaysSaveCarbonAndNoEnergy) {
    const std::vector<DailyJob> jobs{{.hours = 3}, {.hosts = "n2", .hours = 3, .name = "b"}};
    const SmallDump dump{jobs, sunny_grid()};
    const Lever lever = dump.lever("carbon-delay");
    EXPECT_EQ(lever.high_kwh, 0);
    const double grams = 0.3 * 2 * 42 * 3 * 0.365 * 300;
    EXPECT_GT(lever.carbon_grams, 0.5 * grams);
    EXPECT_LT(lever.carbon_grams, 1.5 * grams);
    EXPECT_EQ(SmallDump(jobs, steady_grid()).lever("carbon-delay").carbon_grams, 0);
    const EditedSource hub{dump.source(), [](JobSummary& job) { job.intensity_at_submit = 500; }};
    EXPECT_EQ(lever_in(plan_savings(hub, dump.inputs), "carbon-delay").carbon_grams, 0);
}

TEST(SavingsPlan, AsksTheSimulatorOnlyForTimesThatHaveIntensities) {
    SmallDump dump{{healthy}, {{SmallDump::day(0), SmallDump::day(20), 200}}};
    dump.inputs.period_options = "--since 2025";
    dump.inputs.grid_options = "--intensity grid.csv";
    EXPECT_EQ(dump.lever("carbon-delay").command,
              "sjoule simulate --sacct year.txt --since 2025-01-01T00:00:00Z --until 2025-01-18T00:00:00Z --cpus 10 "
              "--idle-watts 1.80 --intensity grid.csv --flexible 30% --strategy planner,bound");
    EXPECT_EQ(dump.lever("power-down").command,
              "sjoule simulate --sacct year.txt --since 2025 --cpus 10 --idle-watts 1.80 --power-down 15m --strategy "
              "power-down,suspend-times");
}

TEST(SavingsPlan, WhatTheRecordsCannotTellIsUnknownAndComesLast) {
    const SmallDump dump{
        {{.hosts = "", .hours = 6, .cpu_use = 0, .name = "b"}, {.hosts = "", .hours = 6, .gpus = 1, .gpu_use = -1}}};
    const SavingsPlan plan = dump.plan();
    ASSERT_EQ(plan.levers.size(), 6U);
    EXPECT_EQ(plan.levers[0].id, "energy-save");
    EXPECT_EQ(plan.levers[1].id, "failed-jobs");
    for (const auto& [id, remedy] : {std::pair{"idle-gpus", "TRESUsageInTot"},
                                     {"over-sized-requests", "TotalCPU"},
                                     {"power-down", "--nodes N"},
                                     {"carbon-delay", "--intensity"}}) {
        const Lever lever = lever_in(plan, id);
        EXPECT_FALSE(lever.kwh || lever.low_kwh || lever.high_kwh || lever.cost || lever.carbon_grams) << id;
        EXPECT_TRUE(mentions(lever.text, remedy));
    }
}

TEST(SavingsPlan, AShortTimeGivesAWiderRangeOrNone) {
    SmallDump dump{{healthy}};
    const Lever weeks = dump.lever("power-down");
    dump.inputs.period.to = SmallDump::day(2);
    const Lever days = dump.lever("power-down");
    EXPECT_NEAR(days.kwh.value_or(0), weeks.kwh.value_or(1), 1e-3);
    EXPECT_LT(days.low_kwh, weeks.low_kwh);
    EXPECT_GT(days.high_kwh, weeks.high_kwh);
    dump.inputs.period.to = SmallDump::day(0) + 5h;
    for (const Lever& lever : dump.plan().levers) {
        EXPECT_FALSE(lever.kwh);
        EXPECT_TRUE(mentions(lever.text, "at least a day"));
    }
}

}  // namespace
}  // namespace sjoule::test
