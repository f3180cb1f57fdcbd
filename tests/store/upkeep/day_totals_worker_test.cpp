#include <nlohmann/json.hpp>
#include <random>

#include "jobs/merge/budget_answers.hpp"
#include "store/database/filled_store.hpp"
#include "store/upkeep/past_days.hpp"

namespace sjoule::test {
namespace {

// Reads every job by itself.
class JobByJob final : public JobSource {
public:
    explicit JobByJob(const JobSource& jobs) : JobSource{jobs.site()}, jobs_{jobs} {}

    void scan(const JobFilter& filter, const Viewer* owner, const VisitSummary& visit) const override {
        jobs_.scan(filter, owner, visit);
    }
    [[nodiscard]] std::vector<Job> whole_jobs(JobHandle) const override { return {}; }
    [[nodiscard]] IntensitySeries intensities() const override { return jobs_.intensities(); }
    [[nodiscard]] std::string intensity_source() const override { return jobs_.intensity_source(); }
    [[nodiscard]] std::string usual_cluster() const override { return jobs_.usual_cluster(); }

private:
    const JobSource& jobs_;
};

// The order of a sum changes its last digits.
void expect_same_figures(const std::string& got, const std::string& wanted) {
    const auto first = nlohmann::json::parse(got).flatten();
    const auto second = nlohmann::json::parse(wanted).flatten();
    ASSERT_EQ(first.size(), second.size());
    for (const auto& [name, value] : second.items()) {
        if (value.is_number_float()) {
            ASSERT_NEAR(first.at(name).get<double>(), value.get<double>(), 1e-9 * std::abs(value.get<double>()))
                << name;
        } else {
            ASSERT_EQ(first.at(name), value) << name;
        }
    }
}

// 600 jobs from accounting over 50 days, beside the measured ones, and the books of two nodes.
class PastDays : public FilledStore {
protected:
    PastDays() {
        write([&](StoreWriter& writer) {
            for (RawJobId id = 1000; id < 1600; ++id) import_run(writer, id, noon + random_() % 72'000 * 1min);
            for (int hour = 0; hour < 24 * 6; ++hour)
                add_books(writer, noon + std::chrono::days{1} + hour * 1h + 7min, hour + 1);
        });
        settle();
    }

    void import_run(StoreWriter& writer, RawJobId id, WallTime start) {
        AccountedHistory history;
        AccountedJob job;
        job.id = {id};
        job.raw_id = id;
        const auto user = random_() % 3;
        job.user = history.words.add(fmt::format("user{}", user));
        if (user > 0) job.uid = static_cast<std::uint32_t>(2000 + user);
        job.account = history.words.add(random_() % 2 == 0 ? "chem" : "bio");
        job.partition = history.words.add(random_() % 4 == 0 ? "gpu" : "main");
        job.state = history.words.add(random_() % 5 == 0 ? "FAILED" : "COMPLETED");
        // Some end in the instant in which they begin, and some run for days.
        const auto seconds =
            static_cast<std::uint32_t>(random_() % 10 == 0 ? random_() % 2 * 300'000 : random_() % 9000);
        job.submit = job.start = static_cast<std::uint32_t>(to_unix_seconds(start));
        job.end = *job.start + seconds;
        job.elapsed_seconds = seconds;
        job.cpus = static_cast<std::uint32_t>(1 + random_() % 64);
        job.nodes = 1U;
        job.gpus = job.partition.view() == "gpu" ? 2U : 0U;
        job.gpu_boards = static_cast<float>(*job.gpus);
        job.cpu_milliseconds = std::int64_t{seconds} * 700;
        job.allocated_bytes = 4 * gib;
        job.peak_bytes = gib;
        ImportCounts counts;
        import_job(writer, job, history, Origin::dump, counts);
    }

    void add_books(StoreWriter& writer, WallTime from, std::int64_t times) {
        for (const char* node : {"n1", "n3"}) {
            const Batch batch{node, 2, ++sequence_, {}, {minute_of_books(from, times)}, {}};
            writer.add_batch(batch, encode(batch));
        }
    }

    void add_up() { add_up_past_days(path, settings, later); }

    void set_prices(const IntensitySlots& slots) {
        settings.site.tariff = std::make_shared<const Tariff>(
            std::make_shared<const PriceSeries>(std::vector<PriceEntry>{}, TimeZone{}, 0.2, slots));
    }

    // It gives the number of jobs that were read by themselves.
    int expect_right_usage(const HistoryQuery& query = {}, const Viewer& viewer = Viewer::root()) {
        int single_jobs = 0;
        read([&](const StoreReader& reader) {
            const StoreSource source{reader, site_of(settings), later};
            expect_same_figures(render_json(total_usage(source, query, viewer)),
                                render_json(total_usage(JobByJob{source}, query, viewer)));
            source.scan_in_groups(query.filter, {[](const TimeSpan&) { return true; }, [](const JobGroup&) {}},
                                  [&](const JobSummary&) { ++single_jobs; });
        });
        return single_jobs;
    }

    std::string books(WallTime since, WallTime until) {
        std::string text;
        read([&](const StoreReader& reader) {
            for (const NodeLedger& node : reader.node_ledgers(since, until))
                text += encode(Batch{node.node, 0, node.heard.count(), {}, {{since, until, node.balance}}, {}});
            for (const auto& [span, jobs, idle, system, estimated, components, covered] :
                 reader.ledger_totals(since, until)) {
                text += fmt::format("{} {} {} {} {} {} {} {}\n", to_unix_seconds(span.from), to_unix_seconds(span.to),
                                    jobs, idle, system, estimated, components, covered);
            }
        });
        return text;
    }

    const WallTime later = noon + std::chrono::days{60};

private:
    std::mt19937 random_{7};
    std::int64_t sequence_ = 0;
};

TEST_F(PastDays, TotalsAreThoseOfTheSingleJobsForEveryQuestionAndViewer) {
    EXPECT_EQ(expect_right_usage(), 604);
    set_prices({{noon + std::chrono::days{9}, noon + std::chrono::days{9} + 5h, 0.9}});
    add_up();
    EXPECT_EQ(expect_right_usage(), 0);
    const std::vector<Viewer> viewers{Viewer::root(),
                                      {2001, false, {"bio"}, "user1"},
                                      {7, false, {"chem"}, "user0"},
                                      {2002, false, {}, "user2"},
                                      {9, false, {}, "reader", true}};
    const WallTime midnight = std::chrono::floor<std::chrono::days>(noon);
    const std::vector<Period> periods{{},
                                      {noon + std::chrono::days{3} + 17min, {}},
                                      {{}, noon + std::chrono::days{20}},
                                      {midnight + std::chrono::days{7}, midnight + std::chrono::days{31}}};
    std::vector<JobFilter> filters(6);
    filters[1].accounts = {"bio"};
    filters[2].users = {"user0", "user2"};
    filters[3].partitions = {"gpu"};
    filters[4].states = {JobState::failed};
    filters[5].bounds = {{Efficiency::cpu, true, 0.05}};
    std::mt19937 random{1};
    for (int trial = 0; trial < 120; ++trial) {
        SCOPED_TRACE(trial);
        HistoryQuery query;
        query.filter = filters[random() % filters.size()];
        query.filter.period = periods[random() % periods.size()];
        query.by = static_cast<Grouping>(trial % grouping_names.size());
        if (random() % 3 == 0 && !query.by.has(Grouping::month)) query.by.second = Grouping::month;
        query.zone.first_offset = static_cast<int>(random() % 3) * 19'800;
        query.all_users = random() % 2 == 0;
        expect_right_usage(query, viewers[random() % viewers.size()]);
    }
}

TEST_F(PastDays, BudgetsCountTheSameFromTotals) {
    add_up();
    Budget budget;
    budget.account = "chem";
    budget.allowance = 100;
    budget.every = BudgetCycle::month;
    read([&](const StoreReader& reader) {
        const StoreSource source{reader, site_of(settings), later};
        for (const WallTime time : {noon + std::chrono::days{5}, noon + std::chrono::days{30}}) {
            const auto fast = status_of_budgets(source, {budget}, {}, {}, time).at(0);
            const auto slow = status_of_budgets(JobByJob{source}, {budget}, {}, {}, time).at(0);
            EXPECT_GT(slow.used, 0);
            EXPECT_NEAR(fast.used.value(), slow.used.value(), 1e-9);
            EXPECT_EQ(fast.records_since, slow.records_since);
            EXPECT_EQ(fast.is_lower_bound, slow.is_lower_bound);
        }
    });
}

TEST_F(PastDays, AJobThatComesOrChangesLateCountsOnceAndAtOnce) {
    add_up();
    write([&](StoreWriter& writer) {
        import_run(writer, 5000, noon + std::chrono::days{10});
        add_part(writer, "n7", 2);
    });
    // Before its summary is made, afterwards, and when the days have been added up again.
    EXPECT_GT(expect_right_usage(), 2);
    settle();
    EXPECT_GT(expect_right_usage(), 2);
    add_up();
    EXPECT_EQ(expect_right_usage(), 0);
}

TEST_F(PastDays, ACorrectedPriceCountsAtOnceAndOnlyItsDaysAreAddedUpAgain) {
    add_up();
    set_prices({{noon + std::chrono::days{9}, noon + std::chrono::days{9} + 5h, 0.9}});
    EXPECT_EQ(expect_right_usage(), 604);
    add_up();
    set_prices({{noon + std::chrono::days{9}, noon + std::chrono::days{9} + 5h, 0.7}});
    const int single_jobs = expect_right_usage();
    EXPECT_GT(single_jobs, 0);
    EXPECT_LT(single_jobs, 100);
    add_up();
    EXPECT_EQ(expect_right_usage(), 0);
}

TEST_F(PastDays, TheBooksAreTheSameAlsoAfterALateBatch) {
    const auto some_books = [&] {
        return books(noon, later) + books(noon + 31h + 8min, noon + std::chrono::days{5} + 1min);
    };
    const std::string before = some_books();
    add_up();
    EXPECT_EQ(number("SELECT count(*) FROM day_totals WHERE kind > 0 AND record IS NOT NULL"), 2 * 8);
    EXPECT_EQ(some_books(), before);

    write([&](StoreWriter& writer) { add_books(writer, noon + std::chrono::days{3} + 30min, 1000); });
    const std::string at_once = some_books();
    EXPECT_NE(at_once, before);
    tamper("DELETE FROM day_totals");
    EXPECT_EQ(some_books(), at_once);

    // This shows that the rows of whole days are not read.
    add_up();
    const std::string whole = books(noon - std::chrono::days{1}, later);
    tamper("DELETE FROM node_ledger");
    EXPECT_EQ(books(noon - std::chrono::days{1}, later), whole);
}

TEST_F(PastDays, TotalsThatWereReadBeforeAChangeAreNotStored) {
    const DayHead head{TotalsKind::jobs, std::chrono::floor<std::chrono::days>(noon)};
    write([&](StoreWriter& writer) { writer.begin_day_totals(head); });
    write([&](StoreWriter& writer) { add_part(writer, "n7", 2); });
    settle();
    write([&](StoreWriter& writer) { writer.finish_day_totals(head, ""); });
    EXPECT_EQ(number("SELECT count(*) FROM day_totals"), 0);
}

TEST_F(PastDays, DamagedTotalsAreNotUsedAndAreMadeAgain) {
    const std::string before = books(noon, later);
    add_up();
    tamper("UPDATE day_totals SET record = substr(record, 1, length(record) - 1)");
    EXPECT_EQ(expect_right_usage(), 604);
    EXPECT_EQ(books(noon, later), before);
    add_up();
    EXPECT_EQ(expect_right_usage(), 0);
}

TEST_F(PastDays, ADamagedSummaryIsCountedOnceBeforeAndAfterItsDayIsAddedUp) {
    const std::string before = render_json(totals());
    tamper("UPDATE job_summaries SET checksum = 1 WHERE job_key = 1200");
    add_up();
    expect_same_figures(render_json(totals()), before);
    settle();
    add_up();
    EXPECT_EQ(expect_right_usage(), 0);

    tamper("UPDATE job_summaries SET checksum = 1 WHERE job_key = 1300");
    write([](StoreWriter& writer) { writer.set_aside({{1300, RecordKind::summary, 1300, "0"}}); });
    expect_same_figures(render_json(totals()), before);
}

}  // namespace
}  // namespace sjoule::test
