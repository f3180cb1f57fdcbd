#pragma once

#include <random>

#include "core/model/timestamp.hpp"
#include "jobs/totals/listing.hpp"
#include "jobs/totals/usage.hpp"
#include "output/text/table.hpp"
#include "support/examples.hpp"

namespace sjoule::test::history {

inline WallTime at(std::string_view time) { return parse_timestamp(time).value(); }

inline std::int64_t unix_at(std::string_view time) { return at(time).time_since_epoch() / 1s; }

inline TimeZone berlin() {
    return {3600, {{unix_at("2026-03-29T01:00Z"), 7200}, {unix_at("2026-10-25T01:00Z"), 3600}}};
}

inline SiteSettings site() { return {"Northfield", 0.25, "EUR", 100}; }

inline void set_energy(JobSummary& job, double kwh, Quality quality = Quality::measured,
                       std::optional<Scope> scope = Scope::node) {
    job.used.energy.joules = kwh * joules_per_kwh;
    job.used.energy.by_quality.joules = {};
    job.used.energy.by_quality.joules.at(index_of(quality)) = job.used.energy.joules;
    job.used.energy.quality = quality;
    job.used.energy.scope = scope;
}

inline void set_gpus(JobSummary& job, std::int64_t count) {
    job.gpu_count = count;
    job.gpu.boards = static_cast<double>(count);
}

// Alice's, on 10 cores that draw 1 kW.
inline JobSummary ran(std::uint32_t number, std::string_view start = "2026-01-05T10:00Z",
                      std::chrono::seconds length = 1h) {
    JobSummary job;
    job.handle = {number, 0};
    job.id = JobId{number};
    job.name = "md-run";
    job.user = "alice";
    job.account = "chem";
    job.partition = "standard";
    job.state = JobState::completed;
    job.start = at(start);
    job.end = *job.start + length;
    job.elapsed_seconds = to_seconds(length);
    job.cpus = 10;
    set_gpus(job, 0);
    job.waste.cause = WasteCause::idle_cpus;
    set_energy(job, *job.elapsed_seconds / 3600);
    return job;
}

inline JobSummary task(std::uint32_t index, std::chrono::seconds length = 1h, std::string_view state = "COMPLETED") {
    JobSummary job = ran(1000 + index, "2026-01-05T10:00Z", length);
    job.id = JobId{19, JobId::Kind::array_task, index};
    job.state = JobState::parse(state);
    return job;
}

inline JobSummary unstarted(std::string_view state, std::string_view task_list = "2-10%3", std::int64_t tasks = 9) {
    JobSummary job;
    job.handle = {19, 0};
    job.id = JobId{19};
    job.task_list = known_text(task_list);
    job.tasks = tasks;
    job.user = "alice";
    job.account = "chem";
    job.state = JobState::parse(state);
    job.ran = false;
    job.submit = at("2026-01-05T09:00Z");
    return job;
}

// Over 2026, from instants to weeks long, with many ties and unknowns.
inline std::vector<JobSummary> random_jobs(std::uint32_t seed, std::uint32_t count) {
    constexpr std::array<std::string_view, 3> names{"a", "b", ""};
    std::mt19937 random{seed};
    const auto below = [&](std::int64_t limit) { return static_cast<std::int64_t>(random()) % limit; };
    std::vector<JobSummary> jobs;
    for (std::uint32_t number = 1; number <= count; ++number) {
        JobSummary job = ran(number, "2026-01-01", std::chrono::seconds{below(std::int64_t{1} << below(23))});
        const std::chrono::minutes delay{below(std::int64_t{365} * 24 * 60)};
        job.start = *job.start + delay;
        job.end = *job.end + delay;
        job.account = known_text(names.at(random() % 3));
        job.user = known_text(names.at(random() % 3));
        job.partition = known_text(names.at(random() % 3));
        job.used.cpu.efficiency = static_cast<double>(below(100)) / 100;
        job.waste = {static_cast<double>(below(4)), WasteCause::idle_cpus};
        if (below(10) == 0) job.used.energy.joules = job.waste.joules = std::nullopt;
        if (below(10) == 0) job.start.reset();
        if (below(10) == 0) job.end.reset();
        jobs.push_back(job);
    }
    return jobs;
}

inline UsageReport usage_of(const std::vector<JobSummary>& jobs, Groupings grouping = {}, const Period& period = {},
                            const TimeZone& zone = {}) {
    UsageTotals totals{grouping, period, zone, site()};
    for (const JobSummary& job : jobs) totals.add(job);
    return std::move(totals).finish();
}

inline JobList list_of(const std::vector<JobSummary>& jobs, JobOrder order = JobOrder::time, std::size_t most = 0,
                       bool fold_arrays = true) {
    JobListing listing{order, most, fold_arrays};
    for (const JobSummary& job : jobs) listing.add(job);
    return std::move(listing).finish();
}

inline Cell cell(const Table& table, const std::string& column, std::size_t row = 0) {
    return only_columns(table, {column}).rows.at(row).at(0);
}

}  // namespace sjoule::test::history
