#include "core/model/ranges.hpp"
#include "saving/worker/slowing_cluster.hpp"

namespace sjoule::test {
namespace {

class Slowing : public SlowingCluster {
protected:
    // The reason why nothing was touched in half an hour.
    std::string reason_for_full_speed() {
        for (int i = 0; i < 180; ++i) {
            step();
            if (is_lowered() || has_any_journal()) return "it was lowered";
        }
        return obstacle();
    }
};

TEST_F(Slowing, KeepsAJobWithinItsAllowanceAndKnowsWhatItSaved) {
    for (const auto control : {ControlKind::gpu_clock, ControlKind::gpu_power_limit, ControlKind::cpu_clock,
                               ControlKind::package_power_limit}) {
        SCOPED_TRACE(name_of(control));
        start_job(control);
        run_for(3h);
        EXPECT_GT(true_slowdown(), 0.05);
        EXPECT_LE(true_slowdown(), 0.10);
        const double saved_joules = 450 * work_seconds - nodes[0].energy.joules;
        EXPECT_GT(saved_joules, 0.1 * nodes[0].energy.joules);
        const TunedEstimate estimate = saving().estimate.value();
        EXPECT_NEAR(estimate.saved_joules, saved_joules, 0.05 * saved_joules);
        EXPECT_NEAR(estimate.added_seconds, elapsed_seconds - work_seconds, 0.1 * (elapsed_seconds - work_seconds));
        EXPECT_EQ(obstacle(), "");
        EXPECT_EQ(saving().control, control);
        EXPECT_EQ(saving().limit_extension, 36min);
        end_job();
        EXPECT_EQ(all_values(), originals);
    }
}

TEST_F(Slowing, GivesAllOfAJobsNodesOneLevel) {
    start_job(ControlKind::cpu_clock, 2);
    for (int i = 0; i < 360; ++i) {
        step();
        ASSERT_EQ(value(policy(0)), value(policy(1)));
    }
    EXPECT_GT(true_slowdown(), 0.03);
    EXPECT_LE(true_slowdown(), 0.10);
    EXPECT_EQ(saving(1).lowered, saving(0).lowered);
    EXPECT_FALSE(saving(1).estimate);
}

TEST_F(Slowing, SlowsNoNodeIfOneCannotBe) {
    start_job(ControlKind::cpu_clock, 2);
    nodes[1].request.has_run_a_step = false;
    EXPECT_EQ(reason_for_full_speed(), "save-other-node");
    nodes[1].request = {.basis_points = {}, .sets_frequency = true, .has_run_a_step = true};
    EXPECT_EQ(reason_for_full_speed(), "save-own-frequency");
    EXPECT_EQ(slurm.scontrol_calls, 0);
}

TEST_F(Slowing, WithNoProgressHoldsACeilingWhoseBoundIsTrue) {
    sends_marks = false;
    clock_share = 1;
    start_job(ControlKind::gpu_clock);
    run_for(2h);
    // 1410 MHz / 1.1 is 1282 MHz, and the simulated GPU has a step every 15 MHz.
    EXPECT_EQ(value(gpu_clock(0)), "1290");
    EXPECT_EQ(value(gpu_clock(1)), "default");
    EXPECT_LE(true_slowdown(), 0.10);
    EXPECT_NEAR(to_seconds(saving().most_added_by_ceiling), elapsed_seconds - work_seconds, 0.01);
    EXPECT_EQ(saving().under_ceiling, saving().lowered);
    EXPECT_FALSE(saving().estimate);
}

TEST_F(Slowing, WithNoProgressSetsNoPowerLimitAndNoClockThatIsNotKnownToSave) {
    sends_marks = false;
    for (const auto control : {ControlKind::gpu_power_limit, ControlKind::cpu_clock}) {
        start_job(control);
        EXPECT_EQ(reason_for_full_speed(), "save-no-progress");
        end_job();
    }
    settings.save.ceiling_models = {"A CPU"};
    start_job(ControlKind::cpu_clock);
    nodes[0].usage.cpu_model = "A CPU";
    EXPECT_TRUE(run_until_lowered());
}

TEST_F(Slowing, StaysWithinTheAllowanceWhenProgressStops) {
    start_job(ControlKind::package_power_limit);
    run_for(30min);
    sends_marks = false;
    clock_share = 1;
    run_for(1h);
    EXPECT_FALSE(is_lowered());
    EXPECT_LE(true_slowdown(), 0.10);
}

TEST_F(Slowing, NeedsTheSiteToTurnItOnAtBothEnds) {
    settings.save.enabled = false;
    start_job();
    EXPECT_EQ(reason_for_full_speed(), "save-not-enabled");
    end_job();

    settings.save.enabled = true;
    start_job();
    settings.save.enabled = false;
    EXPECT_EQ(reason_for_full_speed(), "save-not-enabled");
    EXPECT_EQ(slurm.scontrol_calls, 0);
}

TEST_F(Slowing, ADryRunAtEitherEndChangesNothing) {
    for (const bool is_at_hub : {true, false}) {
        settings.save.dry_run = !is_at_hub;
        start_job();
        settings.save.dry_run = is_at_hub;
        testing::internal::CaptureStderr();
        EXPECT_EQ(reason_for_full_speed(), "save-dry-run");
        const std::string log = testing::internal::GetCapturedStderr();
        EXPECT_NE(log.find("would extend its time limit from 240 to 276 minutes"), std::string::npos) << log;
        EXPECT_NE(log.find("this is a dry run, which would lower"), std::string::npos) << log;
        EXPECT_EQ(slurm.scontrol_calls, 0);
        end_job();
    }
}

TEST_F(Slowing, AJobThatDidNotAskGetsOnlyTheSitesDefault) {
    start_job();
    nodes[0].request.basis_points.reset();
    run_for(30min);
    EXPECT_FALSE(nodes[0].usage.saving);
    EXPECT_FALSE(has_any_journal());

    settings.save.by_partition[slurm.job(job).identity.partition] = 0.05;
    EXPECT_TRUE(run_until_lowered());
    EXPECT_EQ(saving().allowed_slowdown, 0.05);
    EXPECT_TRUE(nodes[0].usage.notes.empty());
    nodes[0].request.basis_points = 2000;
    run_for(1min);
    EXPECT_EQ(saving().allowed_slowdown, 0.1);
    EXPECT_EQ(nodes[0].usage.notes.at(0).code, "slowdown-capped");
    end_job();

    start_job();
    nodes[0].request.basis_points = 0;
    run_for(30min);
    EXPECT_FALSE(nodes[0].usage.saving);
    EXPECT_FALSE(has_any_journal());
}

TEST_F(Slowing, GoesBackToFullSpeedAtOnceForAStepThatMustNotBeSlowed) {
    const std::vector<std::pair<SlowdownRequest, std::string>> cases{
        {{1000, true, false, true}, "save-own-frequency"},
        {{1000, false, true, true}, "save-step-time-limit"},
        {{0, false, false, true}, "save-opted-out"}};
    for (const auto& [request, code] : cases) {
        start_job();
        ASSERT_TRUE(run_until_lowered());
        nodes[0].request = request;
        step();
        EXPECT_FALSE(is_lowered());
        EXPECT_EQ(obstacle(), code);
        end_job();
    }
}

TEST_F(Slowing, DoesNotHoldASuspendedJobsDevicesDown) {
    start_job();
    ASSERT_TRUE(run_until_lowered());
    is_suspended = true;
    step();
    EXPECT_FALSE(is_lowered());
    run_for(1h);
    is_suspended = false;
    run_for(1h);
    EXPECT_GT(true_slowdown(), 0.03);
    EXPECT_LE(true_slowdown(), 0.10);
}

TEST_F(Slowing, DoesNotTakeAGapInTheEnergyForASaving) {
    start_job();
    run_for(30min);
    const double saved_joules = saving().estimate.value().saved_joules;
    meters_work = false;
    run_for(30min);
    EXPECT_FALSE(is_lowered());
    EXPECT_NEAR(saving().estimate.value().saved_joules, saved_joules, 450 * 60);
}

TEST_F(Slowing, LeavesAnAdminsNewSettingAlone) {
    start_job(ControlKind::gpu_power_limit);
    ASSERT_TRUE(run_until_lowered());
    root.put(gpu_limit(0), "123000\n");
    run_for(1h);
    EXPECT_EQ(obstacle(), "save-no-control");
    end_job();
    EXPECT_EQ(value(gpu_limit(0)), "123000");
    EXPECT_FALSE(has_any_journal());
}

// Slurm's --cpu-freq saves the clock that it finds, and its step may outlast the job's script.
TEST_F(Slowing, RestoresAClockThatSlurmPutsBackAfterTheScriptHasEnded) {
    start_job();
    ASSERT_TRUE(run_until_lowered());
    const std::string saved_by_slurm = value(policy(0));
    root.put(policy(0), "1234000\n");
    nodes[0].request.sets_frequency = true;
    step();
    end_job();
    run_for(30s);
    root.put(policy(0), saved_by_slurm + "\n");
    run_for(20s);
    EXPECT_EQ(all_values(), originals);
    EXPECT_FALSE(has_any_journal());
}

TEST_F(Slowing, OrdersNoLevelThatTheTunersOwnNodeMustWaitWith) {
    start_job(ControlKind::gpu_clock, 2);
    run_for(3min);
    nodes[0].must_not_open_gpus = true;
    for (int i = 0; i < 180; ++i) {
        step();
        ASSERT_EQ(value(gpu_clock(1)), value(gpu_clock(0)));
    }
}

TEST_F(Slowing, StaysWithinTheAllowanceAcrossARestartOfTheAgent) {
    start_job();
    run_for(1h);
    kill_agent(nodes[0]);
    start_agent(nodes[0]);
    run_for(1h);
    EXPECT_GT(true_slowdown(), 0.03);
    EXPECT_LE(true_slowdown(), 0.10);
}

// A short job is lowered only in its last minutes, so the time since the tuner's last step is much of its figures.
TEST_F(Slowing, HasTheRightFiguresAtWhateverMomentTheJobEnds) {
    start_job(ControlKind::gpu_clock);
    run_for(4min);
    EXPECT_EQ(obstacle(), "save-still-measuring");
    ASSERT_TRUE(run_until_lowered());
    for (int ticks = 1; ticks <= 30; ++ticks) {
        step();
        const TunedEstimate estimate = saving().estimate.value();
        const double added_seconds = elapsed_seconds - work_seconds;
        const double error_seconds = 3 * std::sqrt(estimate.added_seconds_variance);
        ASSERT_NEAR(estimate.added_seconds, added_seconds, error_seconds) << ticks;
        const double saved_joules = 450 * work_seconds - nodes[0].energy.joules;
        ASSERT_NEAR(estimate.saved_joules, saved_joules, 3 * std::sqrt(estimate.saved_joules_variance)) << ticks;
        // The first marks at a new level say little, so only later must the figure also be close.
        if (ticks % 6 >= 3) {
            ASSERT_NEAR(estimate.saved_joules, saved_joules, 0.15 * saved_joules) << ticks;
        }
    }
    EXPECT_EQ(obstacle(), "");
}

TEST_F(Slowing, SaysWhenTheSitesSettingsWillNotDoWhatTheySeemTo) {
    settings.save.dry_run = true;
    settings.save.by_partition = {{"gpu", 0.05}, {"gpuu", 0.5}};
    start_hub();
    EXPECT_EQ(
        to_vector(hub->health({{"gpu", {}}}), &Finding::detail),
        (std::vector<std::string>{"save.dry_run is on at the hub, so no job is slowed", "Slurm has no partition gpuu",
                                  "the default for gpuu is above save.max_slowdown, so its jobs get 10%"}));
}

TEST_F(Slowing, StartsFromTheLevelOfTheUsersLikeJobs) {
    const auto lowest_clock_after = [&](const std::string& name) {
        start_job().identity.name = name;
        int lowest = 3'500'000;
        for (int i = 0; i < 90; ++i) {
            step();
            lowest = std::min(lowest, std::stoi(value(policy(0))));
        }
        end_job();
        return lowest;
    };
    clock_share = 0.05;
    JobSummary earlier;
    earlier.id = JobId{900};
    earlier.handle = {900, 0};
    earlier.uid = alice;
    earlier.user = "alice";
    earlier.name = "train";
    earlier.partition = identity(1).partition;
    earlier.cpus = 4;
    earlier.state = JobState::completed;
    earlier.submit = earlier.start = noon - 2h;
    earlier.end = noon - 1h;
    earlier.saving.allowed_slowdown = 0.1;
    earlier.saving.control = ControlKind::cpu_clock;
    earlier.saving.best_level = 0.6;
    ASSERT_TRUE(writer->submit_and_wait([&](StoreWriter& store) { store.keep(earlier); }));
    EXPECT_LT(lowest_clock_after("train"), lowest_clock_after("another"));
}

TEST_F(Slowing, TheTrialsControlArmRunsAtFullSpeedWithItsOwnLimit) {
    settings.save.trial_share = 1;
    std::set<TrialArm> arms;
    for (int i = 0; i < 12; ++i) {
        start_job();
        const bool was_lowered = run_until_lowered();
        arms.insert(saving().trial);
        EXPECT_EQ(was_lowered, saving().trial == TrialArm::treated);
        EXPECT_EQ(slurm.job(job).time_limit, was_lowered ? 276min : 240min);
        end_job();
    }
    EXPECT_EQ(arms, (std::set{TrialArm::control, TrialArm::treated}));
}

class SlowingAndTimeLimits : public Slowing {};

TEST_F(SlowingAndTimeLimits, NothingIsLoweredBeforeTheQueueShowsTheLongerLimit) {
    start_job();
    while (slurm.scontrol_calls == 0) step();
    slurm.job(job).time_limit = 240min;
    EXPECT_EQ(reason_for_full_speed(), "save-time-limit");
    EXPECT_EQ(slurm.scontrol_calls, 1);
}

TEST_F(SlowingAndTimeLimits, AHubThatMayNotExtendSlowsOnlyJobsWithNoLimit) {
    slurm.denies_changes = true;
    start_job();
    EXPECT_EQ(reason_for_full_speed(), "save-time-limit");
    EXPECT_EQ(slurm.scontrol_calls, 1);
    EXPECT_NE(hub->health({}).at(0).remedy.find("Operator"), std::string::npos);
    end_job();

    SlurmJob& endless = start_job();
    endless.time_limit.reset();
    endless.end = *endless.start + stands_for_no_limit;
    EXPECT_TRUE(run_until_lowered());
}

TEST_F(SlowingAndTimeLimits, AnExtensionThatWasMadeWithoutAnAnswerCounts) {
    slurm.scontrol_times_out = true;
    start_job();
    EXPECT_TRUE(run_until_lowered());
    EXPECT_EQ(slurm.job(job).time_limit, 276min);
}

TEST_F(SlowingAndTimeLimits, AJobThatMustEndOnTimeIsNotSlowed) {
    const std::vector<std::function<void(SlurmJob&)>> cases{
        [](SlurmJob& each) { each.place.has_deadline = true; },
        [](SlurmJob& each) { each.reservation = "course"; },
        [](SlurmJob& each) { each.is_batch.reset(); },
        [](SlurmJob& each) { each.time_limit.reset(); },
        [&](SlurmJob& each) { slurm.reserved = {{{*each.end + 35min, "n[1-9]"}}}; },
        [&](SlurmJob&) { slurm.reserved = fail("scontrol failed"); }};
    for (const auto& change : cases) {
        change(start_job());
        EXPECT_EQ(reason_for_full_speed(), "save-time-limit");
        end_job();
    }
    EXPECT_EQ(slurm.scontrol_calls, 0);

    const WallTime end = *start_job().end;
    slurm.reserved = {{{end + 37min, "n1"}, {end, "n2"}}};
    EXPECT_TRUE(run_until_lowered());
}

TEST_F(SlowingAndTimeLimits, ALimitThatSomebodyChangesIsNotExtendedAgain) {
    for (const auto limit : {275min, 600min}) {
        start_job();
        ASSERT_TRUE(run_until_lowered());
        slurm.job(job).time_limit = limit;
        start_hub();
        run_for(30min);
        EXPECT_FALSE(is_lowered());
        EXPECT_EQ(obstacle(), "save-time-limit");
        EXPECT_EQ(slurm.job(job).time_limit, limit);
        end_job();
    }
}

TEST_F(SlowingAndTimeLimits, ALimitThatAnAdminRaisesAfterTheLookIsNotCut) {
    start_job();
    slurm.before_allowance = [&] { slurm.job(job).time_limit = 48h; };
    EXPECT_EQ(reason_for_full_speed(), "save-time-limit");
    EXPECT_EQ(slurm.job(job).time_limit, 48h);
}

// The job has 4 CPUs for 240 minutes, and would get 276.
TEST_F(SlowingAndTimeLimits, AJobIsNotSlowedIntoACapOnItsCpuMinutes) {
    for (const auto& [cap, is_slowed] : {std::pair{900.0, true}, {960.0, false}, {1100.0, false}, {1200.0, true}}) {
        slurm.caps = {{{{"cpu", cap}, {"gres/gpu", 250}}}};
        start_hub();
        start_job();
        EXPECT_EQ(reason_for_full_speed(), is_slowed ? "it was lowered" : "save-time-limit") << cap;
        end_job();
    }
}

TEST_F(SlowingAndTimeLimits, ARequeuedJobGetsItsOwnLimitBackEvenIfSavingIsNowOff) {
    start_job();
    ASSERT_TRUE(run_until_lowered());
    kill_hub();
    slurm.requeue(job).place.begin = clock.true_time() + 1h;
    nodes[0].has_job = false;
    settings.save.enabled = false;
    start_hub();
    run_for(2min);
    EXPECT_EQ(slurm.job(job).time_limit, 240min);
    ASSERT_TRUE(writer->submit_and_wait([](StoreWriter& store) { EXPECT_TRUE(store.limit_extensions().empty()); }));
}

}  // namespace
}  // namespace sjoule::test
