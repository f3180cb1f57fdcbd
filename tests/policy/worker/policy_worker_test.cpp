#include "support/simulated_hub.hpp"

namespace sjoule::test {
namespace {

// Alice's job 7 leaves its GPU idle. With the default warm-up and grace, it is warned after an hour and is due to be
// cancelled half an hour later.
class HubPolicy : public SimulatedHub {
protected:
    HubPolicy() : SimulatedHub{{Role::queue, Role::policy}} {
        PolicyRule& rule = policy.rules.emplace_back();
        rule.name = "idle-gpu";
        rule.mode = PolicyMode::enforce;
        rule.threshold = 100;
        slurm.submit(7, alice, 48h);
    }

    void run_until_warned() {
        run_until(65min);
        ASSERT_EQ(logged(), "warn");
    }

    // The actions in the policy's log, oldest first.
    std::string logged() {
        std::string actions;
        in_store([&](StoreWriter& store) {
            store.scan_policy_log(
                std::numeric_limits<std::int64_t>::max(), [&](std::int64_t, const PolicyRecord& record) {
                    actions.insert(
                        0, std::string{policy_action_names.at(index_of(record.action))} + (actions.empty() ? "" : " "));
                    return true;
                });
        });
        return actions;
    }

    void expect_one_scancel_a_grace_after_the_mail() {
        ASSERT_EQ(mails.size(), 2U);
        ASSERT_EQ(slurm.scancels.size(), 1U);
        EXPECT_GE((slurm.scancels[0].time - mails[0].time) / 1s, 30min / 1s);
        EXPECT_LE((slurm.scancels[0].time - mails[0].time) / 1s, 33min / 1s);
        EXPECT_EQ(slurm.job(7).state, JobState::cancelled);
        EXPECT_EQ(mails[1].email.subject, "[test] The site's policy has cancelled job " +
                                              to_string(id_of(slurm.job(7))) + " for poor use of the hardware");
    }

    void end_job(const std::string& state) {
        slurm.job(7).state = JobState::parse(state);
        slurm.job(7).end = clock.true_time();
    }

    // The hub dies after it has recorded its next scancel, and before it makes that call.
    void run_until_killed() {
        slurm.before_scancel = [] { throw std::runtime_error{"killed"}; };
        EXPECT_THROW(run_until(100min), std::runtime_error);
        slurm.before_scancel = [] {};
        restart();
    }

    [[nodiscard]] std::string signals_sent() const {
        std::string all;
        for (const FakeSlurm::Scancel& scancel : slurm.scancels)
            all += (all.empty() ? "" : " ") + (scancel.signal.empty() ? "cancel" : scancel.signal);
        return all;
    }

    // The change comes when the policy has decided to cancel, just before its last look at the queue.
    void expect_to_be_spared_by(const std::function<void()>& change) {
        bool has_changed = false;
        slurm.before_squeue = [&] {
            if (serving == Role::policy && !std::exchange(has_changed, true)) change();
        };
        run_until(100min);
        EXPECT_TRUE(has_changed);
        EXPECT_EQ(slurm.scancels.size(), 0U);
    }

    // The changed job may be judged afresh and cancelled later, but not on the strength of the decision before.
    void expect_no_scancel_in_the_round_of(const std::function<void(SlurmJob&)>& change) {
        std::optional<WallTime> changed;
        slurm.before_squeue = [&] {
            if (serving != Role::policy || changed) return;
            changed = clock.true_time();
            change(slurm.job(7));
        };
        run_until(95min);
        ASSERT_TRUE(changed);
        EXPECT_TRUE(slurm.scancels.empty() || slurm.scancels[0].time > *changed);
    }

    void as_admin(PolicyAction action, std::optional<WallTime> until = {}) {
        PolicyRecord record{clock.wall(), action};
        if (action == PolicyAction::exempt) record.name_job(slurm.job(7));
        record.until = until;
        record.by = "root";
        in_store([&](StoreWriter& store) { store.add(record); });
    }
};

TEST_F(HubPolicy, AnIdleJobIsWarnedAndThenCancelledByOneScancel) {
    sendmail_takes = 15s;
    run_until(3h);
    ASSERT_NO_FATAL_FAILURE(expect_one_scancel_a_grace_after_the_mail());
    EXPECT_GE(mails[0].time, noon + 1h);
    EXPECT_LE(mails[0].time, noon + 63min);
    EXPECT_EQ(mails[0].recipient, "alice");
    EXPECT_TRUE(contains(mails[0].email.body, "Job 7 (md-run)"));
    EXPECT_EQ(slurm.scancels[0].uid, alice);
    EXPECT_EQ(slurm.scancels[0].ids, std::vector{JobId{7}});
    EXPECT_EQ(slurm.scancels[0].signal, "");
    EXPECT_EQ(logged(), "warn cancel");
    EXPECT_EQ(webhook_records.size(), 2U);
    EXPECT_EQ(problems(), "");
}

TEST_F(HubPolicy, AnArraysLastTaskIsCancelledWithoutItsBusySibling) {
    slurm.job(7).identity.alias = parse_job_id("7_2");
    slurm.submit(8, alice, 48h).identity.alias = parse_job_id("7_1");
    gpu_watts = [](RawJobId job, WallTime) { return job == 7 ? 50 : 300; };
    run_until(100min);
    expect_one_scancel_a_grace_after_the_mail();
    EXPECT_EQ(slurm.job(8).state, JobState::running);
}

TEST_F(HubPolicy, AJobThatPausesForTenMinutesEachHourIsLeftAloneForADay) {
    gpu_watts = [](RawJobId, WallTime time) { return (time - noon) % 1h < 50min ? 300 : 50; };
    run_until(24h);
    EXPECT_EQ(logged(), "");
    EXPECT_EQ(mails.size() + slurm.scancels.size(), 0U);
    EXPECT_EQ(slurm.squeue_calls, 24h / 30s);

    // This shows that the job was being judged all along.
    gpu_watts = [](RawJobId, WallTime) { return 50; };
    run_until(25h);
    EXPECT_EQ(logged(), "warn");
}

TEST_F(HubPolicy, AJobThatGetsBusyDuringItsGraceIsCleared) {
    gpu_watts = [](RawJobId, WallTime time) { return time < noon + 70min ? 50 : 300; };
    run_until(100min);
    EXPECT_EQ(logged(), "warn clear");
    EXPECT_EQ(slurm.scancels.size(), 0U);
}

TEST_F(HubPolicy, TheGraceBeginsOnlyWhenTheMailHasGone) {
    sendmail_fails = true;
    run_until(100min);
    EXPECT_EQ(logged(), "");
    EXPECT_TRUE(contains(problems(), "cannot mail alice"));
    sendmail_fails = false;
    run_until(135min);
    expect_one_scancel_a_grace_after_the_mail();
}

TEST_F(HubPolicy, NothingIsCancelledWhileSqueueFails) {
    run_until_warned();
    slurm.squeue_fails = true;
    run_until(100min);
    EXPECT_EQ(slurm.scancels.size(), 0U);
    EXPECT_TRUE(contains(problems(), "No job is cancelled meanwhile"));
    slurm.squeue_fails = false;
    run_until(102min);
    EXPECT_EQ(slurm.job(7).state, JobState::cancelled);
}

TEST_F(HubPolicy, NothingIsCancelledWhileItsNodeDoesNotAnswer) {
    run_until_warned();
    nodes_answer = false;
    run_until(100min);
    EXPECT_EQ(slurm.scancels.size(), 0U);
    nodes_answer = true;
    run_until(102min);
    EXPECT_EQ(slurm.job(7).state, JobState::cancelled);
}

TEST_F(HubPolicy, AJobThatWasJustRequeuedIsNotCancelled) {
    expect_to_be_spared_by([&] { slurm.requeue(7); });
}

TEST_F(HubPolicy, ANewJobWithTheSameIdIsNotCancelled) {
    expect_to_be_spared_by([&] { slurm.requeue(7).identity.restart_count = 0; });
}

TEST_F(HubPolicy, AJobThatWasJustMovedToAnExemptQosIsNotCancelled) {
    policy.exempt.qos = {"debug"};
    expect_to_be_spared_by([&] { slurm.job(7).qos = "debug"; });
}

TEST_F(HubPolicy, AJobThatWasJustSuspendedIsLeftAloneInThatRound) {
    expect_no_scancel_in_the_round_of([](SlurmJob& job) { job.state = JobState::suspended; });
}

TEST_F(HubPolicy, AJobThatNowHasAnotherOwnerIsLeftAloneInThatRound) {
    expect_no_scancel_in_the_round_of([](SlurmJob& job) { job.identity.uid = bob; });
}

TEST_F(HubPolicy, AJobThatNowHasAnotherArrayIdIsLeftAloneInThatRound) {
    expect_no_scancel_in_the_round_of([](SlurmJob& job) { job.identity.alias = parse_job_id("7_3"); });
}

TEST_F(HubPolicy, AJobThatWasJustMovedToAnotherAccountIsLeftAloneInThatRound) {
    expect_no_scancel_in_the_round_of([](SlurmJob& job) { job.identity.account = "phys"; });
}

TEST_F(HubPolicy, AJobThatWasJustMovedToAnotherPartitionIsLeftAloneInThatRound) {
    expect_no_scancel_in_the_round_of([](SlurmJob& job) { job.identity.partition = "debug"; });
}

TEST_F(HubPolicy, AJobThatWasJustMovedIntoAReservationIsLeftAloneInThatRound) {
    expect_no_scancel_in_the_round_of([](SlurmJob& job) { job.reservation = "course"; });
}

TEST_F(HubPolicy, ALookAtTheQueueThatHasGrownOldIsNotActedOn) {
    policy.admin_comment = true;
    std::optional<WallTime> commented;
    slurm.before_comment = [&] {
        clock.elapsed += 11s;
        commented = clock.true_time();
    };
    run_until(95min);
    ASSERT_TRUE(commented);
    ASSERT_EQ(slurm.scancels.size(), 1U);
    EXPECT_GT(slurm.scancels[0].time, *commented);
}

TEST_F(HubPolicy, AJobThatAnAdminHasJustExemptedIsNotCancelled) {
    expect_to_be_spared_by([&] { as_admin(PolicyAction::exempt, noon + 24h); });
}

TEST_F(HubPolicy, NothingIsCancelledOnceAnAdminHasPausedThePolicy) {
    expect_to_be_spared_by([&] { as_admin(PolicyAction::pause); });
    EXPECT_EQ(logged(), "warn pause would_cancel");
}

// Each look takes 40 s, so the hub leaves Slurm alone for five minutes after it, as it does with 50,000 jobs.
class HubPolicyWithALongQueue : public HubPolicy {
protected:
    HubPolicyWithALongQueue() {
        slurm.before_squeue = [this] {
            clock.elapsed += 40s;
            if (serving == Role::policy) on_policy_look();
        };
    }

    std::function<void()> on_policy_look = [] {};
};

TEST_F(HubPolicyWithALongQueue, AnIdleJobIsStillCancelledAGraceAfterItsWarning) {
    run_until(2h);
    expect_one_scancel_a_grace_after_the_mail();
    EXPECT_LT(slurm.squeue_calls, 30);
}

TEST_F(HubPolicyWithALongQueue, AJobThatResumesWhileSqueueRunsIsNotCancelled) {
    on_policy_look = [&] {
        gpu_watts = [resumed = clock.true_time() - 30s](RawJobId, WallTime time) { return time > resumed ? 300 : 50; };
    };
    run_until(2h);
    EXPECT_EQ(logged(), "warn clear");
}

TEST_F(HubPolicyWithALongQueue, AJobThatFallsDueBetweenTwoLooksWaitsForAFreshOne) {
    run_until(2min);
    slurm.submit(8, bob, 48h);
    policy.exempt.qos = {"rescued"};
    while (slurm.scancels.empty() && clock.elapsed < 2h) run_until(clock.elapsed + 10s);
    ASSERT_EQ(logged(), "warn warn cancel");
    slurm.job(8).qos = "rescued";
    run_until(2h);
    EXPECT_EQ(slurm.job(8).state, JobState::running);
    EXPECT_EQ(logged(), "warn warn cancel clear");
}

TEST_F(HubPolicy, ManyIdleJobsAreAskedAboutAFewAtATimeAndNoneIsCancelledOnAnAnswerFromBeforeTheLook) {
    policy.rules[0].window = policy.rules[0].warmup = policy.rules[0].grace = 2min;
    for (RawJobId id = 8; id < 7 + 140; ++id) slurm.submit(id, alice, 48h).identity.hostlist = "n" + std::to_string(id);
    std::size_t largest_question = 0;
    std::set<RawJobId> asked_since_look;
    slurm.before_squeue = [&] {
        if (serving == Role::policy) asked_since_look.clear();
    };
    before_asking_nodes = [&](const std::vector<RawJobId>& raw_ids) {
        clock.elapsed += 2s;
        largest_question = std::max(largest_question, raw_ids.size());
        asked_since_look.insert(raw_ids.begin(), raw_ids.end());
    };
    std::vector<std::set<RawJobId>> asked_before_scancel;
    slurm.before_scancel = [&] { asked_before_scancel.push_back(asked_since_look); };
    run_until(9min);
    EXPECT_EQ(largest_question, 64U);
    ASSERT_EQ(slurm.scancels.size(), 2U);
    for (std::size_t call = 0; call < 2; ++call) {
        for (const JobId& id : slurm.scancels[call].ids) EXPECT_TRUE(asked_before_scancel[call].contains(id.number));
    }
    EXPECT_EQ(slurm.scancels[0].ids.size() + slurm.scancels[1].ids.size(), 140U);
}

TEST_F(HubPolicy, TooManyUsersPauseThePolicyAlsoWhenSlowNodesLeaveTimeToAskAboutOnlyOne) {
    PolicyRule& rule = policy.rules[0];
    rule.criterion = Criterion::gpu_utilization;
    rule.threshold = 0.1;
    rule.window = rule.warmup = rule.grace = 2min;
    for (RawJobId id = 8; id < 200; ++id) slurm.submit(id, alice, 48h).identity.hostlist = "n" + std::to_string(id);
    for (RawJobId id = 200; id < 210; ++id)
        slurm.submit(id, 3000 + id, 48h).identity.hostlist = "z" + std::to_string(id);
    // Some jobs' readings fail in each round, and to withdraw their warnings the hub looks at the queue.
    read_row = [](RawJobId id, WallTime, WallTime to) {
        return LoadRow{500, id < 40 && to > noon + 3min + (id - 7) * 10s ? Count{} : Count{0}};
    };
    before_asking_nodes = [&](const std::vector<RawJobId>&) { clock.elapsed += 2s; };
    run_until(9min);
    EXPECT_TRUE(contains(logged(), "pause"));
    EXPECT_EQ(slurm.scancels.size(), 0U);
}

TEST_F(HubPolicy, AnExemptUserIsNotEvenWarned) {
    policy.exempt.users = {"alice"};
    slurm.submit(8, bob, 48h);
    run_until(100min);
    EXPECT_EQ(logged(), "warn cancel");
    EXPECT_EQ(slurm.job(7).state, JobState::running);
    EXPECT_EQ(slurm.job(8).state, JobState::cancelled);
}

TEST_F(HubPolicy, ObserveModeOnlyWritesTheLog) {
    policy.rules[0].mode = PolicyMode::observe;
    run_until(100min);
    EXPECT_EQ(logged(), "warn would_cancel");
    EXPECT_EQ(mails.size() + webhook_records.size() + slurm.scancels.size(), 0U);
}

TEST_F(HubPolicy, NoopModeWarnsAndCancelsNothing) {
    policy.rules[0].mode = PolicyMode::noop;
    run_until(100min);
    EXPECT_EQ(logged(), "warn would_cancel");
    EXPECT_EQ(mails.size(), 1U);
    EXPECT_EQ(slurm.scancels.size(), 0U);
}

TEST_F(HubPolicy, ADateThatJumpsAheadDoesNotShortenTheGraceEvenAcrossARestart) {
    run_until_warned();
    clock.date_error = 24h;
    run_until(75min);
    restart();
    run_until(100min);
    expect_one_scancel_a_grace_after_the_mail();
}

TEST_F(HubPolicy, ADateThatJumpsBackDoesNotStretchTheGrace) {
    run_until_warned();
    clock.date_error = -24h;
    run_until(100min);
    expect_one_scancel_a_grace_after_the_mail();
}

TEST_F(HubPolicy, ARefusedScancelIsRecordedAndTriedAgainAfterAnotherGrace) {
    slurm.denies_changes = true;
    run_until(100min);
    EXPECT_EQ(logged(), "warn cancel failed");
    slurm.denies_changes = false;
    run_until(130min);
    EXPECT_EQ(logged(), "warn cancel failed cancel");
    ASSERT_EQ(slurm.scancels.size(), 2U);
    EXPECT_GE(slurm.scancels[1].time, slurm.scancels[0].time + 30min);
    EXPECT_EQ(slurm.job(7).state, JobState::cancelled);
}

TEST_F(HubPolicy, TheSignalComesOnceAndFiveMinutesBeforeTheCancellation) {
    policy.signal = "USR1";
    policy.admin_comment = true;
    run_until(105min);
    EXPECT_EQ(logged(), "warn signal cancel");
    ASSERT_EQ(slurm.scancels.size(), 2U);
    EXPECT_EQ(slurm.scancels[0].signal, "USR1");
    EXPECT_GE(slurm.scancels[0].time, mails.at(0).time + 30min);
    EXPECT_EQ(slurm.scancels[1].signal, "");
    EXPECT_GE(slurm.scancels[1].time, slurm.scancels[0].time + 5min);
    EXPECT_TRUE(contains(slurm.job(7).admin_comment, "sjoule policy idle-gpu: "));
    EXPECT_EQ(slurm.scontrol_calls, 1);
}

TEST_F(HubPolicy, AHubThatDiesBeforeItSendsTheSignalSendsItLater) {
    policy.signal = "USR1";
    run_until_killed();
    run_until(2h);
    ASSERT_EQ(signals_sent(), "USR1 cancel");
    EXPECT_GE(slurm.scancels[1].time, slurm.scancels[0].time + 5min);
}

TEST_F(HubPolicy, ASignalThatMayHaveMissedASuspendedJobIsSentAgain) {
    policy.signal = "USR1";
    slurm.before_scancel = [&] { slurm.squeue_fails = slurm.scancels.empty(); };
    run_until(93min);
    slurm.squeue_fails = false;
    run_until(2h);
    EXPECT_EQ(signals_sent(), "USR1 USR1 cancel");
}

TEST_F(HubPolicy, ARefusedSignalIsSentAgainBeforeTheCancellation) {
    policy.signal = "USR1";
    slurm.denies_changes = true;
    run_until(100min);
    slurm.denies_changes = false;
    restart();
    run_until(140min);
    EXPECT_EQ(logged(), "warn signal failed signal cancel");
    EXPECT_EQ(signals_sent(), "USR1 USR1 cancel");
}

TEST_F(HubPolicy, ASlowScancelDoesNotShortenTheWaitAfterTheSignal) {
    policy.signal = "USR1";
    policy.signal_wait = 20s;
    slurm.before_scancel = [&] { clock.elapsed += slurm.scancels.empty() ? 14s : 0s; };
    settings.slurm.refresh = settings.sampling.batch = 10s;
    run_until(93min);
    ASSERT_EQ(signals_sent(), "USR1 cancel");
    EXPECT_GE(slurm.scancels[1].time, slurm.scancels[0].time + 20s);
}

TEST_F(HubPolicy, AJobThatAPauseSparedAfterItsSignalIsWarnedAndSignalledAgain) {
    policy.signal = "USR1";
    run_until(93min);
    as_admin(PolicyAction::pause);
    run_until(100min);
    as_admin(PolicyAction::resume);
    run_until(3h);
    EXPECT_EQ(logged(), "warn signal pause would_cancel resume warn signal cancel");
}

TEST_F(HubPolicy, TheOwnerIsToldOfACancellationOnceThoughMailFailsAndTheHubRestarts) {
    run_until_warned();
    sendmail_fails = true;
    run_until(100min);
    EXPECT_TRUE(contains(problems(), "cannot mail alice"));
    restart();
    sendmail_fails = false;
    run_until(105min);
    restart();
    run_until(4h);
    ASSERT_NO_FATAL_FAILURE(expect_one_scancel_a_grace_after_the_mail());
    EXPECT_EQ(mails[1].recipient, "alice");
    for (const char* words : {"Job 7 (md-run)", "was 50 W", "cancelled it", "ask for fewer GPUs"})
        EXPECT_TRUE(contains(mails[1].email.body, words));
    in_store([](StoreWriter& store) { EXPECT_TRUE(store.policy_cases().empty()); });
}

TEST_F(HubPolicy, AnArraysCancellationsShareALetterAndLaterOnesWaitForTheDigest) {
    for (RawJobId task = 8; task < 20; ++task)
        slurm.submit(task, alice, 48h).identity.alias = JobId{8, JobId::Kind::array_task, task};
    gpu_watts = [](RawJobId job, WallTime time) {
        return job == 7 && time > noon + 88min && time < noon + 91min ? 300 : 50;
    };
    run_until(110min);
    ASSERT_EQ(slurm.scancels.size(), 2U);
    ASSERT_EQ(mails.size(), 2U);
    for (RawJobId task = 8; task < 20; ++task) EXPECT_TRUE(contains(mails[1].email.body, "8_" + std::to_string(task)));
    run_until(160min);
    ASSERT_EQ(mails.size(), 3U);
    EXPECT_GE(mails[2].time, mails[1].time + 1h);
    EXPECT_TRUE(contains(mails[2].email.subject, "cancelled job 7 for"));
}

TEST_F(HubPolicy, NoLetterFollowsARefusedScancelEvenIfTheOwnerThenCancelsTheJob) {
    slurm.denies_changes = true;
    run_until(92min + 10s);
    end_job("CANCELLED");
    run_until(100min);
    EXPECT_EQ(logged(), "warn cancel failed");
    EXPECT_EQ(mails.size(), 1U);
}

TEST_F(HubPolicy, NorOneThatTheHubDiedBeforeMaking) {
    run_until_killed();
    run_until(100min);
    end_job("CANCELLED");
    run_until(110min);
    EXPECT_EQ(logged(), "warn cancel");
    EXPECT_EQ(mails.size(), 1U);
    in_store([](StoreWriter& store) { EXPECT_TRUE(store.policy_cases().empty()); });
}

TEST_F(HubPolicy, TheOwnerOfAJobThatEndsOnItsSignalIsToldSo) {
    policy.signal = "TERM";
    run_until(93min);
    end_job("FAILED");
    run_until(110min);
    EXPECT_EQ(logged(), "warn signal");
    ASSERT_EQ(mails.size(), 2U);
    EXPECT_TRUE(contains(mails[1].email.subject, "has stopped job 7"));
    EXPECT_TRUE(contains(mails[1].email.body, "SIGTERM"));
    EXPECT_TRUE(contains(mails[1].email.body, "The job then ended, with the state FAILED."));
}

TEST_F(HubPolicy, ReadingsThatFailWithdrawAWarningOnlyIfTheJobGoesOn) {
    policy.rules = {default_rules().at(3)};
    slurm.submit(8, bob, 48h);
    read_row = [](RawJobId, WallTime, WallTime to) { return LoadRow{500, to < noon + 70min ? Count{0} : Count{}}; };
    run_until(70min);
    ASSERT_EQ(logged(), "warn warn");
    // The hub's own record of the queue lags behind the readings.
    slurm.before_squeue = [&] { slurm.squeue_fails = serving == Role::queue && clock.elapsed < 75min; };
    end_job("COMPLETING");
    run_until(73min);
    slurm.job(7).state = JobState::completed;
    run_until(80min);
    ASSERT_EQ(logged(), "warn warn clear");
    EXPECT_EQ(webhook_records.back().job, "8");
}

TEST_F(HubPolicy, SixUsersInAnHourPauseThePolicyAndTheAdminsAreToldOnce) {
    for (std::uint32_t other = 1; other <= 5; ++other) slurm.submit(7 + other, alice + other, 48h);
    run_until(95min);
    EXPECT_EQ(slurm.scancels.size(), 0U);
    ASSERT_EQ(mails.size(), 7U);
    EXPECT_EQ(mails.back().recipient, "root");
    EXPECT_TRUE(contains(problems(), "it is paused"));
}

}  // namespace
}  // namespace sjoule::test
