#include "jobs/merge/dump_source.hpp"

#include <gtest/gtest.h>

#include "api/json/json.hpp"
#include "slurm/sacct/reader.hpp"

// A list of all of a dump's jobs takes short ways. These tests hold them to the ways of a page and of one report.
namespace sjoule::test {
namespace {

AccountedHistory jobs_of_every_kind() {
    DumpOptions options;
    options.most_steps_kept = 10;
    const std::string_view text =
        "JobID|User|State|Submit|Start|End|Elapsed|Timelimit|AllocCPUS|NodeList|TotalCPU|ReqMem|MaxRSS|JobName|Account|"
        "Partition|Restarts|SubmitLine\n"
        "9|ann|COMPLETED|1800000000|1800000900|1800004500|01:00:00|1-00:00:00|8|n1|01:00:00|64G||fit|chem|main|2|"
        "sbatch --energy-tag=paper a.sh\n"
        "9.batch||COMPLETED|1800000900|1800000900|1800004500|01:00:00||8|n1|01:00:00||1G|||||\n"
        "3_[4-6]|bob|PENDING|1800000900|Unknown|Unknown|00:00:00|01:00:00|1|None assigned|00:00:00|1G||||||\n"
        "3_2|bob|TIMEOUT|1800000000|1800000900|1800004500|01:00:00|01:00:00|4|n[2-3]|00:00:00|0||||||\n"
        "5|ann|CANCELLED by 1|1800000100|None|1800009000|00:00:00|01:00:00|1|None assigned|00:00:00|1G||||||\n"
        "6|ann|RUNNING|1800000050|1800009900|Unknown|900-00:00:00|01:00:00|1|n4|00:00:00|1G||||||\n"
        "7+1|ann|FAILED|1800000000|1800000200|1800000800|00:10:00|01:00:00|2|n5|00:00:00|1G||||||\n";
    return read_sacct(text, options, [](std::int64_t, const std::string& cause) { ADD_FAILURE() << cause; }).value();
}

TEST(DumpSource, ListsAllJobsInTheOrderOfAPage) {
    const Settings settings;
    const DumpSource source{jobs_of_every_kind(), settings, {}};
    const auto handles = source.handles_for({});
    EXPECT_EQ(handles.size(), 6U);
    EXPECT_EQ(handles, page_of_jobs(source, {}, Viewer::root()).jobs);
}

TEST(DumpSource, AListedJobIsTheSameAsItsReport) {
    const Settings settings;
    const DumpSource source{jobs_of_every_kind(), settings, {}};
    int compared = 0;
    for (const JobHandle handle : source.handles_for({})) {
        for (const Job& job : source.whole_jobs(handle)) {
            EXPECT_EQ(render_json(job), render_json(source.find({job.id.value(), {}, {}}).value()));
            ++compared;
        }
    }
    EXPECT_EQ(compared, 8);
}

}  // namespace
}  // namespace sjoule::test
