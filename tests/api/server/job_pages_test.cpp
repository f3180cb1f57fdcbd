#include "api/server/job_pages.hpp"

#include "jobs/totals/summaries.hpp"

namespace sjoule::test::history {
namespace {

// Jobs from 1 on, each of which began a minute after the last. It counts its scans.
class CountedJobs final : public JobSource {
public:
    CountedJobs(const Settings& settings, std::uint32_t count) : JobSource{site_of(settings)} {
        for (std::uint32_t number = 1; number <= count; ++number) add(number);
    }

    void add(std::uint32_t number) {
        JobSummary& job = jobs[number] = ran(number);
        job.start = *job.start + number * 1min;
        job.end = *job.start + 1h;
        set_energy(job, number * 7919 % 101);
    }

    void scan(const JobFilter& filter, const Viewer*, const VisitSummary& visit) const override {
        ++scans;
        for (const auto& [number, job] : jobs) {
            if (job.end >= filter.period.since) visit(job);
        }
    }
    void visit_job(JobHandle handle, const VisitSummary& visit) const override {
        if (jobs.contains(handle.key)) visit(jobs.at(handle.key));
    }
    [[nodiscard]] std::vector<Job> whole_jobs(JobHandle) const override { return {}; }
    [[nodiscard]] IntensitySeries intensities() const override { return {}; }
    [[nodiscard]] std::string intensity_source() const override { return {}; }

    std::map<std::int64_t, JobSummary> jobs;
    mutable int scans = 0;
};

HistoryQuery in_pages_of(std::size_t most_jobs, JobOrder order = JobOrder::time) {
    HistoryQuery query;
    query.most_jobs = most_jobs;
    query.order = order;
    return query;
}

struct PagedExport {
    HistoryQuery query = in_pages_of(10);
    Viewer viewer = Viewer::root();
    std::size_t room = 10;
    std::vector<JobHandle> got{};

    bool next_page(JobPages& pages, const JobSource& source, MonoTime now = {}) {
        const std::size_t before = got.size();
        query.after = pages.read(source, query, viewer, now, [&](const JobSummary& job) {
            got.push_back(job.handle);
            return got.size() - before < room;
        });
        return !query.after.empty();
    }

    void finish(JobPages& pages, const JobSource& source) {
        while (next_page(pages, source)) {
        }
    }
};

class Exports : public testing::Test {
protected:
    [[nodiscard]] std::vector<JobHandle> all_in(JobOrder order) const {
        return page_of_jobs(source, in_pages_of(0, order), Viewer::root()).jobs;
    }

    Settings settings;
    CountedJobs source{settings, 1000};
    JobPages pages;
};

TEST_F(Exports, AHundredPagesTakeThreeScansInEveryOrder) {
    for (const JobOrder order : {JobOrder::time, JobOrder::energy, JobOrder::waste}) {
        PagedExport all;
        all.query.order = order;
        source.scans = 0;
        all.finish(pages, source);
        EXPECT_EQ(source.scans, 3);
        EXPECT_EQ(all.got, all_in(order));
    }
}

TEST_F(Exports, APageThatFillsEarlyLosesNoJob) {
    PagedExport all{.room = 3};
    all.finish(pages, source);
    EXPECT_EQ(all.got, all_in(JobOrder::time));
}

TEST_F(Exports, ManyAtOnceShareALittleMemoryAndEachGetsEveryJob) {
    JobPages few{800};
    std::vector<PagedExport> exports(4);
    for (bool more = true; more;) {
        for (PagedExport& each : exports) more = each.next_page(few, source);
    }
    // With no memory they would take 400.
    EXPECT_LT(source.scans, 50);
    for (const PagedExport& each : exports) EXPECT_EQ(each.got, all_in(JobOrder::time));
}

TEST_F(Exports, APageCanBeAskedForAgainAndAfterALongPause) {
    PagedExport all;
    for (int page = 0; page < 3; ++page) all.next_page(pages, source);
    PagedExport again = all;
    all.next_page(pages, source);
    again.next_page(pages, source, MonoTime{1h});
    EXPECT_EQ(again.got, all.got);
    all.finish(pages, source);
    EXPECT_EQ(all.got, all_in(JobOrder::time));
}

TEST_F(Exports, HaveOnceAJobThatMovesOrGetsANewKey) {
    auto task = source.jobs.extract(700);
    task.key() = task.mapped().handle.key = -700;
    source.jobs.insert(std::move(task));
    PagedExport all;
    for (int page = 0; page < 3; ++page) all.next_page(pages, source);
    // As when a job that waited has started.
    for (const auto& [number, delay] : {std::pair{200, 100min}, std::pair{300, 5000min}}) {
        JobSummary& job = source.jobs.at(number);
        job.start = *job.start + delay;
        job.end = *job.end + delay;
    }
    task = source.jobs.extract(-700);
    task.key() = task.mapped().handle.key = 700;
    source.jobs.insert(std::move(task));
    all.finish(pages, source);
    EXPECT_EQ(all.got, all_in(JobOrder::time));
}

TEST_F(Exports, HaveTheJobsThatCameSinceAndNoneThatIsNoLongerTheViewers) {
    PagedExport own{.viewer = {1000, false, {}, "alice"}};
    for (int page = 0; page < 3; ++page) own.next_page(pages, source);
    source.jobs.at(500).user = "erased";
    source.jobs.erase(600);
    source.add(1001);
    own.finish(pages, source);
    EXPECT_EQ(own.got.size(), 999);
    EXPECT_EQ(std::ranges::count(own.got, JobHandle{500, 0}), 0);
    EXPECT_EQ(own.got.back().key, 1001);
}

}  // namespace
}  // namespace sjoule::test::history
