#include "store/upkeep/power_worker.hpp"

#include "link/protocol/messages.hpp"
#include "support/fake_slurm.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

// The hub looks every 30 s. Node n1 has reported the minute before noon.
class NodesOff : public testing::Test {
protected:
    NodesOff() {
        report(minute_of_books(noon - 1min));
        restart();
    }

    void restart() {
        worker.emplace(SlurmSettings{}, writer, slurm, clock,
                       PowerWorker::Signs{[this] { return slurm_conf; }, [this] { return partitions; }});
        round = 0;
    }

    // Each look before that time finds n1 so.
    void look_until(std::chrono::seconds elapsed, NodePower power) {
        slurm.powers = NodePowers{{"n1", power}, {"without-agent", NodePower::off}};
        run_until(elapsed);
    }

    void run_until(std::chrono::seconds elapsed) {
        while (clock.elapsed < elapsed)
            clock.elapsed += std::chrono::floor<std::chrono::seconds>(worker->serve(round++));
    }

    void report(const LedgerSpan& span) {
        const Batch batch{"n1", 1, ++sequence, {}, {span}, {}};
        ASSERT_TRUE(writer.submit_and_wait([&](StoreWriter& store) { store.add_batch(batch, encode(batch)); }));
    }

    NodeLedger ledger(std::chrono::seconds since, std::chrono::seconds until) {
        std::vector<NodeLedger> all;
        EXPECT_TRUE(writer.submit_and_wait(
            [&](StoreWriter& store) { all = store.node_ledgers(noon + since, noon + until, clock.wall()); }));
        EXPECT_EQ(all.size(), 1U);
        return all.at(0);
    }

    std::string slurm_conf = "SuspendProgram=/bin/off\nSuspendTime=900\n";
    Partitions partitions;
    ManualClock clock;
    FakeSlurm slurm{clock};
    Scratch folder{Scratch::in_memory()};
    WriteQueue writer{Store::open_to_write(folder / "hub.db", "test").value()};
    std::optional<PowerWorker> worker;
    unsigned round = 0;
    std::int64_t sequence = 0;
};

TEST_F(NodesOff, SlurmIsNotAskedUnlessItSavesPower) {
    for (const char* conf : {"", "SuspendTime=900\n", "SuspendProgram=/bin/off\nSuspendTime=INFINITE\n",
                             "SuspendProgram=/bin/off\nSuspendTime=-1\nSuspendTimeout=30\n#SuspendTime=5\n"}) {
        slurm_conf = conf;
        run_until(clock.elapsed + 1h);
    }
    EXPECT_EQ(slurm.power_calls, 0);
    slurm_conf = "SuspendProgram=/bin/off\nPartitionName=gpu Nodes=n1 SuspendTime=900\n";
    run_until(clock.elapsed + 1h);
    EXPECT_EQ(slurm.power_calls, 120);
}

TEST_F(NodesOff, AHubWithoutSlurmConfLearnsFromThePartitionsAndRemembersForAMonth) {
    slurm_conf.clear();
    partitions["main"].has_nodes_off = true;
    look_until(1min, NodePower::off);
    partitions.clear();
    slurm.powers = NodePowers{};
    for (const auto& [days, calls] : {std::pair{29, 1}, {31, 0}}) {
        clock.elapsed = days * 24h;
        slurm.power_calls = 0;
        restart();
        run_until(clock.elapsed + 1s);
        EXPECT_EQ(slurm.power_calls, calls);
    }
}

TEST_F(NodesOff, TheLedgerAndTheTimeOffMeetExactlyWhicheverComesFirst) {
    const auto with_length = [](WallTime from, std::chrono::seconds length) {
        const LedgerSpan minute = minute_of_books(from);
        return LedgerSpan{from, from + length, minute.portion(from, from + length)};
    };
    look_until(1min, NodePower::on);
    report(with_length(noon, 40s));
    look_until(1h, NodePower::off);
    look_until(62min, NodePower::on);
    report(minute_of_books(noon + 1h - 10s));
    const NodeLedger found = ledger(0s, 1h + 50s);
    EXPECT_EQ(found.off, 1h - 50s);
    EXPECT_EQ(found.balance.covered, 100s);
    EXPECT_EQ(ledger(10min, 20min).off, 10min);
    EXPECT_TRUE(ledger(10min, 20min).is_off());
    EXPECT_TRUE(ledger(61min, 62min).is_silent());
}

TEST_F(NodesOff, ANodeStaysOffBetweenLooksButNotInTheFuture) {
    look_until(10min, NodePower::off);
    EXPECT_EQ(ledger(0s, 24h).off, 10min);
}

TEST_F(NodesOff, TimeInWhichTheHubDidNotLookIsNotOff) {
    look_until(10min + 1s, NodePower::off);
    clock.elapsed = 1h;
    EXPECT_EQ(ledger(0s, 1h).off, 10min);
    restart();
    look_until(70min + 1s, NodePower::off);
    slurm.powers = fail("sinfo failed");
    run_until(2h);
    EXPECT_EQ(ledger(0s, 2h).off, 20min);
    EXPECT_TRUE(ledger(115min, 2h).is_silent());
}

TEST_F(NodesOff, AQuickRestartOfTheHubLeavesNoGap) {
    look_until(10min, NodePower::off);
    clock.elapsed += 20s;
    restart();
    look_until(20min, NodePower::off);
    EXPECT_EQ(ledger(0s, 20min).off, 20min);
}

TEST_F(NodesOff, ANodeThatFailsToResumeIsSilentHoweverLongItWasOff) {
    look_until(1min, NodePower::off);
    // One look stands for ten days of them.
    ASSERT_TRUE(
        writer.submit_and_wait([&](StoreWriter& store) { store.record_power(*slurm.powers, clock.wall(), 241h); }));
    clock.elapsed = 240h;
    look_until(240h + 1s, NodePower::off);
    look_until(241h, NodePower::down);
    EXPECT_TRUE(ledger(239h, 240h).is_off());
    EXPECT_TRUE(ledger(240h, 241h).is_silent());
}

TEST_F(NodesOff, ANodeThatGoesOnReportingIsNotOffWhateverSlurmSays) {
    for (auto minute = 0min; minute < 10min; ++minute) {
        look_until(minute + 1min, NodePower::off);
        report(minute_of_books(noon + minute));
    }
    look_until(11min, NodePower::off);
    EXPECT_EQ(ledger(0s, 10min).off, 0s);
}

TEST_F(NodesOff, ASpanWithoutReadingsLeavesTheTimeOff) {
    look_until(10min, NodePower::off);
    report({noon, noon + 5min, {}});
    EXPECT_EQ(ledger(0s, 10min).off, 10min);
}

}  // namespace
}  // namespace sjoule::test
