#include "jobs/merge/carbon.hpp"
#include "jobs/merge/cost.hpp"
#include "jobs/totals/summaries.hpp"
#include "output/html/job_page.hpp"
#include "output/text/report.hpp"
#include "output/text/table.hpp"

namespace sjoule::test::history {
namespace {

// Two hours on 10 cores, for 2 kWh.
Job accounted_run() {
    Job job{ran(101, "2026-01-05T10:00Z", 2h), {}};
    job.used.energy.quality = Quality::estimated;
    job.used.energy.cpu_joules = job.used.energy.joules;
    job.used.energy.held_joules = job.used.energy.used_joules = joules_per_kwh;
    job.used.cpu = {36'000, 0.5};
    return job;
}

std::string page_of(const Job& job) { return job_page_body({job, {}}, {}).str(); }

void expect_words(const std::string& text, std::string_view words) {
    EXPECT_TRUE(contains(text, words)) << words << "\nis not in\n" << text;
}

TEST(ReportFigures, GpuUseFromAccountingIsCalledAPeak) {
    Job job = accounted_run();
    job.gpu_count = 4;
    job.gpu.boards = 4;
    job.gpu.type = "a100";
    job.gpu.peak_utilization = 0.99;
    job.gpu.memory_peak_bytes = 120 * gib;
    expect_words(render_report(job, {}), "99%   at its peak, of 4 a100\n         120 GiB of GPU memory at its peak\n");
    expect_words(page_of(job), "GPU use<b>99%</b><small>at its peak, of 4 a100");
    expect_words(page_of(job), "GPU memory<b>120 GiB");
}

TEST(ReportFigures, ShardsAndSlicesAreNamed) {
    Job job = accounted_run();
    job.gpu.boards.reset();
    job.gpu.shards = 2;
    job.gpu.type = "a40";
    expect_words(render_report(job, {}), "GPU      2 shards of a40; use unknown");
    EXPECT_FALSE(contains(render_report(job, {}), "CPU only"));
    job.gpu.shards.reset();
    job.gpu_count = 1;
    job.gpu.boards = 3.0 / 7;
    job.gpu.type = "a100_3g.20gb";
    expect_words(render_report(job, {}), "1 MIG slice a100_3g.20gb, 0.43 of a GPU");
}

TEST(ReportFigures, AResizedJobSaysSoAndItsEmbodiedCarbonCountsWhatItHeld) {
    Job job = accounted_run();
    job.cpus = 16;
    job.mean_cpus = 10;
    expect_words(render_report(job, {}),
                 "of 10 CPUs on average, 10h of CPU time\n         It changed size, and held 16 CPUs at most.");
    expect_words(page_of(job), "It changed size");
    job.gpu_count = 1;
    job.gpu.boards = 0.25;
    SiteSettings settings;
    settings.embodied_grams_per_cpu_hour = 1;
    settings.embodied_grams_per_gpu_hour = 100;
    EXPECT_EQ(carbon_of(job, {}, {}, {}, settings).embodied_grams, 20 + 50);
}

TEST(ReportFigures, AnUnknownStepTimeIsNotZeroAndTheClusterIsNamed) {
    Job job = accounted_run();
    job.cluster = "north";
    job.steps.resize(2);
    EXPECT_FALSE(contains(render_report(job, {}), "0.00s"));
    expect_words(render_report(job, {}), "Steps                 -");
    expect_words(render_report(job, {}), "cluster north");
}

TEST(ReportFigures, EnergyThatMayLackTheGpusIsALowerBound) {
    for (const char* code : {"gpus-maybe-missing", "other-gpu-process"}) {
        Job job = accounted_run();
        job.notes = {{code, "A note."}};
        expect_words(render_report(job, {}), "Energy   at least 2 kWh");
    }
}

TEST(ReportFigures, ALowerBoundSaysAtLeast) {
    Job job = accounted_run();
    job.used.io.read_bytes = job.used.io.write_bytes = 2;
    job.nodes = {{"n1", job.used}};
    EXPECT_FALSE(contains(render_report(job, {}) + page_of(job), "at least"));
    job.notes = {{"cpu-time-lower-bound", "A note."}, {"io-lower-bound", "Another."}};
    job.used.energy.coverage = 0.5;
    for (const char* words :
         {"at least 10h of CPU time", "at least 2 B read, at least 2 B written", "Energy   at least 2 kWh"})
        expect_words(render_report(job, {}), words);
    for (const char* words : {">at least 2 B<", "Energy<b>&#62;~2 kWh"}) expect_words(page_of(job), words);
}

TEST(ReportFigures, CostAndCarbonFollowFromTheEnergy) {
    Job job = accounted_run();
    set_cost(job, {});
    EXPECT_FALSE(contains(render_report(job, {}), "Cost"));
    set_cost(job, site());
    expect_words(render_report(job, {}), "Cost     ~0.50 EUR");
    expect_words(page_of(job), "Cost<b>~0.50 EUR");
    EXPECT_EQ(cell(job_table(job), "cost.amount"), Cell{0.5});
    job.carbon.grams = 600;
    job.carbon.mean_intensity = 200;
    job.carbon.pue = 1.5;
    expect_words(page_of(job), "<b>~600 g</b><small>CO2e at 200 g/kWh, PUE 1.5");
}

TEST(ReportFigures, NewColumnsOfCsvComeLast) {
    const std::string csv = render_csv(job_table({}));
    expect_words(csv, ",job.numbered_steps,energy.joules,");
    expect_words(csv, ",notes,policy,job.mean_cpus,job.last_cpus,gpu.boards,");
    expect_words(csv,
                 ",gpu.mean_watts,cost.amount,cost.currency,job.tag,work.units,work.joules_per_unit,job.cpu_model,"
                 "saving.allowed_slowdown,");
    expect_words(csv, ",saving.limit_extension_seconds,saving.trial\n");
}

}  // namespace
}  // namespace sjoule::test::history
