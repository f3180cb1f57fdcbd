#include "store/database/filled_store.hpp"
#include "store/upkeep/retention_worker.hpp"

namespace sjoule::test {
namespace {

class Damaged : public FilledStore {
protected:
    // As the hub's check does, one record at a time.
    void check_all() {
        for (const RecordKind kind : record_kinds) {
            for (std::optional from = std::numeric_limits<std::int64_t>::min(); from;)
                write([&](StoreWriter& writer) { from = writer.check_records(kind, *from, 1); });
        }
    }

    std::string listed() {
        std::string text;
        read([&](const StoreReader& reader) { text = list_damage(reader.damage_set_aside()); });
        return text;
    }

    std::size_t unsummarised() {
        std::size_t count = 0;
        read([&](const StoreReader& reader) { count = reader.unsummarised_jobs().size(); });
        return count;
    }

    // What a row from before version 3 is like.
    void forget_checksums() const {
        for (const char* table : {"node_usage", "step_usage", "journal", "series_blocks", "accounted_jobs"})
            tamper(fmt::format("UPDATE {} SET checksum = NULL", table));
    }

    const std::string second_on_n1 = "(SELECT id FROM node_usage WHERE raw_id = 2 AND node = 'n1')";
};

TEST_F(Damaged, NothingIsFoundInASoundStoreWithChecksumsOrWithout) {
    const std::string before = figures();
    check_all();
    forget_checksums();
    check_all();
    EXPECT_EQ(listed(), "");
    EXPECT_EQ(figures(), before);
}

TEST_F(Damaged, ANodesTotalsAreSetAsideAndTheJobSaysSoAndOthersGoOn) {
    const std::string third = render_json(report(3));
    tamper("UPDATE node_usage SET record = x'ff01' WHERE id = " + second_on_n1);
    write([](StoreWriter& writer) { writer.outdate_summaries(); });
    settle();
    settle();
    EXPECT_EQ(unsummarised(), 0U);
    EXPECT_EQ(listed(), "job 2 (totals from n1)");
    EXPECT_EQ(number("SELECT count(*) FROM damaged_records WHERE record = x'ff01'"), 1);

    const Job job = report(2);
    ASSERT_EQ(job.missing.size(), 1U);
    EXPECT_EQ(job.missing[0].node, "n1");
    EXPECT_TRUE(contains(job.missing[0].reason, "damaged"));
    EXPECT_EQ(job.used.energy.joules, 15'000);
    EXPECT_EQ(job.used.energy.coverage, 0.5);
    EXPECT_EQ(render_json(report(3)), third);
    EXPECT_EQ(totals().total.jobs, 4);
    EXPECT_EQ(totals().total.joules_partly_read, 15'000);
}

TEST_F(Damaged, ARecordThatStillDecodesIsCaughtByItsChecksumOrElseByItsSums) {
    NodeUsage changed = part("n1", 2, start_of(2));
    changed.steps.clear();
    const auto put = [&] {
        sql::Database(path, true)
            .run("UPDATE node_usage SET record = ? WHERE raw_id = 2 AND node = 'n1'", sql::Blob{encode(changed)});
    };
    put();
    EXPECT_TRUE(report(2).missing.empty());
    changed.cores = 5;
    put();
    EXPECT_EQ(report(2).missing.size(), 1U);

    forget_checksums();
    EXPECT_TRUE(report(2).missing.empty());
    changed.energy.by_part[0] = joules(16'024);
    put();
    EXPECT_EQ(report(2).missing.size(), 1U);
}

TEST_F(Damaged, ALaterBatchMakesTheJobWholeAgain) {
    tamper("UPDATE node_usage SET record = x'' WHERE id = " + second_on_n1);
    tamper("UPDATE step_usage SET record = x'' WHERE usage_id = " + second_on_n1);
    check_all();
    EXPECT_EQ(listed(), "job 2 (totals from n1), job 2 (step 0 on n1)");
    write([&](StoreWriter& writer) { add_part(writer, "n1", 2); });
    EXPECT_TRUE(report(2).missing.empty());
    EXPECT_EQ(report(2).used.energy.joules, 30'000);
    EXPECT_EQ(number("SELECT sum(is_replaced) FROM damaged_records"), 2);
}

TEST_F(Damaged, AReadersSuspicionOfARecordThatIsWholeByNowIsDropped) {
    tamper("UPDATE node_usage SET record = x'' WHERE id = " + second_on_n1);
    report(2);
    const Damages suspects = store->take_damage();
    ASSERT_EQ(suspects.size(), 1U);
    write([&](StoreWriter& writer) {
        add_part(writer, "n1", 2);
        writer.set_aside(suspects);
    });
    EXPECT_EQ(listed(), "");
}

TEST_F(Damaged, AnotherJobWithTheSameIdIsNotBlamed) {
    tamper("UPDATE node_usage SET record = x'' WHERE id = " + second_on_n1);
    check_all();
    write([&](StoreWriter& writer) {
        writer.record(slurm_job(2, "COMPLETED", noon + 50h));
        const Batch batch{"n2", 2, 1, {{part("n2", 2, noon + 50h), {}, {}}}, {}, {}};
        writer.add_batch(batch, encode(batch));
    });
    EXPECT_EQ(report(2).missing.at(0).reason.text, "sent no readings");
}

TEST_F(Damaged, AStepLeavesTheTotalsAndNoCountOfSteps) {
    tamper("UPDATE step_usage SET record = x'ff' WHERE usage_id = " + second_on_n1);
    const Job job = report(2);
    EXPECT_EQ(job.used.energy.joules, 30'000);
    EXPECT_TRUE(contains(job.missing.at(0).reason, "step's record damaged"));
    EXPECT_FALSE(job.numbered_steps);
    EXPECT_TRUE(job.advice.empty());
}

TEST_F(Damaged, ReadingsLeaveTheTotalsAndNoPeakAndTheirBytesOutlastPackingAndAging) {
    ASSERT_TRUE(report(2).power.peak_watts);
    tamper("UPDATE series_blocks SET series = x'ff02' WHERE usage_id = " + second_on_n1);
    tamper("UPDATE journal SET batch = x'ff03' WHERE id = (SELECT max(id) FROM journal)");
    const auto expect_gaps = [&] {
        for (const auto& [id, node] : {std::pair{2U, "n1"}, {3U, "n2"}}) {
            const Job job = report(id);
            EXPECT_EQ(job.used.energy.joules, 30'000);
            EXPECT_FALSE(job.power.peak_watts);
            EXPECT_TRUE(contains(render_json(job), fmt::format("readings from {} are damaged", node)));
        }
        EXPECT_FALSE(contains(render_json(report(1)), "damaged"));
    };
    expect_gaps();
    write([](StoreWriter& writer) {
        while (age_series(writer, {}, noon + std::chrono::days{500})) {
        }
    });
    expect_gaps();
    EXPECT_EQ(number("SELECT count(*) FROM series_blocks"), 0);
    EXPECT_EQ(listed(), "job 2 (readings from n1), job 3 (readings from n2)");
    EXPECT_EQ(number("SELECT count(*) FROM damaged_records WHERE record IN (x'ff02', x'ff03')"), 2);
}

TEST_F(Damaged, AJournalRowOfAJobThatIsGoneHoldsUpNoLaterBatch) {
    tamper("UPDATE node_usage SET first_seen = first_seen + 1 WHERE raw_id = 2 AND node = 'n2'");
    write([](StoreWriter& writer) { writer.pack_journal("n2"); });
    EXPECT_EQ(listed(), "readings from n2");
    EXPECT_TRUE(report(3).power.peak_watts);
}

TEST_F(Damaged, AnAccountingRecordIsSetAsideAndAnImportBringsItBack) {
    const std::string before = figures();
    tamper(R"(UPDATE accounted_jobs SET record = replace(record, '"cpus":2', '"cpus":3'))");
    EXPECT_FALSE(report(accounted_job).id);
    write(import_accounted);
    settle();
    EXPECT_EQ(listed(), "job 900 (accounting record)");
    EXPECT_EQ(figures(), before);
}

TEST_F(Damaged, ASummaryChangesNoFigureAndIsMadeAgain) {
    const std::string before = figures();
    tamper(
        "UPDATE job_summaries SET record = (SELECT record FROM job_summaries WHERE job_key = 900) WHERE job_key = 2");
    EXPECT_EQ(figures(), before);
    write([&](StoreWriter& writer) { writer.set_aside(store->take_damage()); });
    settle();
    EXPECT_EQ(figures(), before);
    EXPECT_EQ(listed(), "job 2 (summary)");
    EXPECT_EQ(unsummarised(), 0U);
    EXPECT_TRUE(store->take_damage().empty());
}

TEST_F(Damaged, AQuarterHourOfBooksThatDoesNotCloseBecomesAGap) {
    tamper(
        "UPDATE node_ledger SET idle = idle + 1048576 WHERE grain = 0 AND node = 'n2' AND start_time = 1800021600000");
    check_all();
    EXPECT_EQ(listed(), "the books of n2 at 2027-01-15T14:00:00Z");
    EXPECT_EQ(number("SELECT count(*) FROM damaged_records WHERE instr(CAST(record AS TEXT), ',121048576,')"), 1);
    read([](const StoreReader& reader) {
        const auto nodes = reader.node_ledgers(start_of(2), start_of(2) + 15min);
        EXPECT_EQ(nodes.at(0).balance.meter, joules(240));
        EXPECT_EQ(nodes.at(1).balance, NodeBalance{});
    });
}

TEST_F(Damaged, ARowOfThePolicysLogPausesThePolicyOnce) {
    write([](StoreWriter& writer) {
        PolicyRecord record{noon, PolicyAction::exempt};
        record.name_job(slurm_job(2, "COMPLETED", start_of(2)));
        writer.add(record);
    });
    tamper("UPDATE policy_log SET action = 'exempu'");
    EXPECT_TRUE(contains(render_json(report(2)), "policy's log about it is damaged"));
    check_all();
    check_all();
    read([](const StoreReader& reader) {
        EXPECT_TRUE(reader.policy_pause());
        EXPECT_EQ(reader.policy_records(PolicyAction::pause).size(), 1U);
    });
}

}  // namespace
}  // namespace sjoule::test
