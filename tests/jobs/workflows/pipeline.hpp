#pragma once

#include <deque>

#include "jobs/merge/workflow_answers.hpp"
#include "jobs/totals/summaries.hpp"

namespace sjoule::test::history {

// Alice's jobs, as a source.
class Pipeline : public JobSource {
public:
    Pipeline() : JobSource{site_of(default_settings())} {}

    // It is submitted and starts `minute` after ten o'clock.
    JobSummary& add(const std::string& name, double minute, double minutes, const JobTexts& texts = {.folder = "/p"}) {
        const auto number = static_cast<std::uint32_t>(jobs.size() + 1);
        JobSummary& job = jobs.emplace_back(ran(number, "2026-01-05T10:00Z", std::llround(minutes * 60) * 1s));
        job.submit = job.start = *job.start + std::llround(minute * 60) * 1s;
        job.end = *job.start + std::llround(minutes * 60) * 1s;
        job.name = name;
        JobTexts named = texts;
        named.name = name;
        job.workflow = workflow_labels_of(named);
        return job;
    }

    JobSummary& add_nextflow(const std::string& name, double minute, double minutes, const std::string& work = "/w") {
        return add("nf-" + name, minute, minutes, {.folder = work + "/0a/0123456789abcdef0123456789abcd"});
    }

    // Each run's id and number of jobs.
    [[nodiscard]] std::map<std::string, std::int64_t> runs(const HistoryQuery& query = {}) const {
        std::map<std::string, std::int64_t> sizes;
        for (const auto& [run, sums] : list_runs(*this, query, Viewer::root()).rows) sizes[run.id] = sums.tally.jobs;
        return sizes;
    }

    [[nodiscard]] Result<WorkflowReport> run(const std::string& id, const Viewer& viewer = Viewer::root()) const {
        HistoryQuery query;
        query.run = id;
        query.with_spans = true;
        return describe_run(*this, query, viewer);
    }

    void scan(const JobFilter&, const Viewer*, const VisitSummary& visit) const override {
        for (const JobSummary& job : jobs) visit(job);
    }
    [[nodiscard]] std::vector<Job> whole_jobs(JobHandle) const override { return {}; }
    [[nodiscard]] IntensitySeries intensities() const override { return {}; }
    [[nodiscard]] std::string intensity_source() const override { return {}; }

    std::deque<JobSummary> jobs;

private:
    static const Settings& default_settings() {
        static const Settings settings;
        return settings;
    }
};

using RunSizes = std::map<std::string, std::int64_t>;

}  // namespace sjoule::test::history
