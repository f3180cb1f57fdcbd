#include "jobs/advice/case.hpp"

namespace sjoule::test {
namespace {

Case in_phases(const std::vector<Case::Phase>& phases) { return Case{}.gpus({0.5}).phases(phases); }

TEST(PhaseAdvice, AGpuThatWaitsThroughALongFirstOrLastPhaseIsNamed) {
    EXPECT_EQ(
        in_phases({{"(start)", 0.0001, 0.5}, {"load", 0.4999, 0}, {"train", 0.5, 1}}).said(),
        "gpu-waits: The job's GPU waited for 60 min in its first phase, 'load'. That cost 1 GPU-hour and 50.0 Wh. "
        "Run that part as a job of its own without GPUs, and chain the jobs with sbatch --dependency=afterok.");
    EXPECT_TRUE(
        contains(in_phases({{"(start)", 0.25, 0}, {"train", 0.4, 1}, {"plot", 0.25, 0}, {"zip", 0.1, 0}}).said(),
                 "for 30 min before its first mark, and for 42 min in its last phases, mostly in 'plot'."));
}

TEST(PhaseAdvice, AWaitThatIsShortOrCannotBeMovedGetsNone) {
    EXPECT_EQ(in_phases({{"load", 0.19, 0}, {"train", 0.81, 0.6}}).ids(), Ids{});
    EXPECT_EQ(in_phases({{"load", 0.5, 0.06}, {"train", 0.5, 1}}).ids(), Ids{});
    EXPECT_EQ(in_phases({{"a", 0.25, 1}, {"wait", 0.5, 0}, {"b", 0.25, 1}}).ids(), Ids{});
    Case repeated = in_phases({{"load", 0.5, 0}, {"train", 0.5, 1}});
    repeated.job.phases[0].spans = {{0, 1800}, {3600, 5400}};
    EXPECT_EQ(repeated.ids(), Ids{});
}

TEST(PhaseAdvice, TheLastPhaseIsJudgedOnlyAfterAGoodEnd) {
    Case job = in_phases({{"train", 0.5, 1}, {"plot", 0.5, 0}});
    EXPECT_EQ(job.ids(), Ids{"gpu-waits"});
    EXPECT_EQ(job.state("RUNNING").ids(), Ids{});
    EXPECT_EQ(job.state("CANCELLED").ids(), Ids{});
}

TEST(PhaseAdvice, ANameCannotPassForALineToPaste) {
    const std::string said = in_phases({{"Try:  #SBATCH --mem=1", 0.5, 0}, {"train", 0.5, 1}}).said();
    EXPECT_TRUE(contains(said, "'Try: #SBATCH --mem=1'"));
}

}  // namespace
}  // namespace sjoule::test
