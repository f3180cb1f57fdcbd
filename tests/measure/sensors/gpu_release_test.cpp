#include "measure/node/gpu_release.hpp"

#include <filesystem>
#include <thread>

#include "core/system/file.hpp"
#include "measure/sensors/gpu_node.hpp"
#include "measure/sensors/nvml_driver.hpp"

namespace sjoule::test {
namespace {

class Release : public GpuNode {
protected:
    Release() { Release::proceed(); }

    void proceed() override {
        release.attend(at(now));
        while (release.is_closing()) {
            std::this_thread::sleep_for(1ms);
            release.attend(at(now));
        }
        GpuNode::proceed();
    }

    // Whether this process has any file of the simulated node open.
    [[nodiscard]] bool holds_a_file() const {
        return std::ranges::any_of(list_folder("/proc/self/fd"), [&](const std::string& name) {
            std::error_code error;
            return std::filesystem::read_symlink("/proc/self/fd/" + name, error).string().starts_with(root.path());
        });
    }

    void end_job_with_epilog(RawJobId id) {
        epilog_runs = true;
        release.expect_epilog(at(now));
        tell(HookEvent::Kind::epilog, id);
    }

    bool epilog_runs = false;
    bool is_glancing = false;
    GpuRelease release{*sampler, *node, [this] { return epilog_runs; }, [this] { return is_glancing; }};
};

TEST_F(Release, AnEpilogWaitsForAGlanceThatIsInProgress) {
    is_glancing = true;
    release.attend(at(now));
    EXPECT_TRUE(release.is_closing());
    EXPECT_LE(release.next_due(), at(now + 250ms));
    is_glancing = false;
    EXPECT_FALSE(release.is_closing());
}

TEST_F(Release, NvmlIsOpenOnlyFromAGpuJobsFirstStepToItsEpilogAndTheBooksStayClosed) {
    start_job(2, "");
    run(20s);
    EXPECT_FALSE(holds_a_file());
    tell(HookEvent::Kind::prolog, 1, "1");
    run(2s);
    EXPECT_FALSE(holds_a_file());
    tell(HookEvent::Kind::step_start, 1);
    EXPECT_TRUE(holds_a_file());
    run(18s);
    tell(HookEvent::Kind::epilog, 1);
    EXPECT_FALSE(holds_a_file());
    run(30s);

    const NodeUsage usage = usage_of(1);
    EXPECT_EQ(usage.energy.by_quality.at(index_of(Quality::measured)), joules(200L * 20));
    EXPECT_EQ(usage.energy.total(), joules(200L * 20));
    EXPECT_EQ(usage.energy.covered, 20s);
    EXPECT_EQ(each_of<&Note::text>(usage.notes), Names{});
    EXPECT_EQ(books.estimated, joules(3L * 50 * 50));
    EXPECT_EQ(books.meter, books.estimated + joules(600L * 20));
    EXPECT_EQ(books.jobs, joules(200L * 20));
    EXPECT_EQ(books.jobs + books.idle + books.system, books.meter);
    EXPECT_EQ(books.covered, 70s);
}

TEST_F(Release, ACounterThatStartedAnewWhileNvmlWasClosedCostsTheNextJobNothing) {
    start_job(1, "0");
    run(100s);
    tell(HookEvent::Kind::epilog, 1);
    reset_at = now;
    run(10s);
    start_job(2, "0");
    run(10s);
    EXPECT_EQ(usage_of(2).energy.total(), joules(100L * 10));
    EXPECT_EQ(usage_of(2).energy.covered, 10s);
}

TEST_F(Release, ANeighbourLosesNothingToAnEpilogOfUnderAMinute) {
    start_job(1, "0");
    start_job(2, "2");
    run(10s);
    end_job_with_epilog(1);
    EXPECT_TRUE(usage_of(1).ended);
    run(45s);
    EXPECT_FALSE(holds_a_file());
    epilog_runs = false;
    run(5s);
    EXPECT_TRUE(holds_a_file());
    const NodeUsage usage = usage_of(2);
    EXPECT_EQ(usage.energy.total(), joules(300L * 60));
    EXPECT_EQ(usage.energy.covered, 60s);
    EXPECT_EQ(each_of<&Note::text>(usage.notes), Names{});
    EXPECT_EQ(books.meter, joules(600L * 60));
    EXPECT_EQ(books.estimated, Microjoules{});
}

TEST_F(Release, ALongEpilogIsAGapThatTheNeighbourIsToldOf) {
    start_job(1, "0");
    start_job(2, "2");
    run(10s);
    end_job_with_epilog(1);
    run(200s);
    epilog_runs = false;
    run(20s);
    const NodeUsage usage = usage_of(2);
    EXPECT_LT(usage.energy.covered, 40s);
    EXPECT_EQ(usage.energy.total(), energy_at(300, usage.energy.covered));
    EXPECT_TRUE(contains(usage.notes.at(0), "no usable readings"));
    EXPECT_EQ(books.jobs + books.idle + books.system, books.meter);
}

TEST_F(Release, AJobThatEndsDuringAnothersEpilogGetsItsReportAtOnce) {
    start_job(1, "0");
    start_job(2, "");
    start_job(3, "2");
    end_job_with_epilog(1);
    run(3s);
    node->refresh({{2}, {}, {}, true}, at(now));
    proceed();
    EXPECT_FALSE(usage_of(2).shortfall);
}

TEST_F(Release, AGpuJobThatEndsDuringAnothersEpilogSaysWhyItHasAGap) {
    start_job(1, "0");
    start_job(2, "2");
    run(20s);
    end_job_with_epilog(1);
    run(3s);
    end_job_with_epilog(2);
    const auto blames_epilog = [&](RawJobId job) {
        const auto all = usage_of(job).notes;
        return std::count(all.begin(), all.end(), notes::gpus_closed_at_end) > 0;
    };
    EXPECT_FALSE(blames_epilog(1));
    EXPECT_TRUE(blames_epilog(2));
}

TEST_F(Release, AFreeGpusBaselineIsLearnedBesideAJobAndNeverFromItsOwnEstimate) {
    // The fixture's baselines are configured.
    here.power.gpu_idle_watts.reset();
    hardware = find_hardware(here, [] { return std::optional{Duration{}}; });
    start_agent(nullptr);
    proceed();
    run(5min);
    EXPECT_FALSE(holds_a_file());
    EXPECT_EQ(sampler->ledger().baselines().at(1).origin, BaselineOrigin::assumed);
    start_job(1, "0");
    run(3min);
    EXPECT_EQ(sampler->ledger().baselines().at(0).origin, BaselineOrigin::assumed);
    EXPECT_EQ(sampler->ledger().baselines().at(1).origin, BaselineOrigin::learned);
    EXPECT_EQ(sampler->ledger().baselines().at(1).watts, 200);
}

TEST_F(Release, ASliceThatWasMadeWhileNvmlWasClosedIsNoticed) {
    start_job(1, "0");
    EXPECT_FALSE(hardware.found.nvml->is_outdated());
    tell(HookEvent::Kind::epilog, 1);
    gpu(2, 2, "energy_mj 1\nmig 1\n");
    root.put("gpus/2.0", "uuid MIG-new\nslices 3\n");
    start_job(2, "0");
    EXPECT_TRUE(hardware.found.nvml->is_outdated());
}

TEST_F(Release, AnAmdGpuIsNeverHeldOpen) {
    const std::string folder = "sys/class/drm/card0/device/";
    root.put(folder + "vendor", "0x1002\n");
    root.put(folder + "hwmon/hwmon7/power1_average", "90000000\n");
    root.put(folder + "gpu_busy_percent", "10\n");
    here.nvml_library = root / "absent.so";
    discover();
    found().meters.at(0)->poll_activity();
    EXPECT_EQ(read(0).value().watts, 90);
    EXPECT_FALSE(holds_a_file());
}

TEST_F(Release, AnAllocationThatRunsNoStepDoesNotHoldUpTheOtherJobs) {
    start_job(2, "");
    tell(HookEvent::Kind::prolog, 1, "0");
    run(20s);
    EXPECT_FALSE(usage_of(2).shortfall);
    EXPECT_FALSE(holds_a_file());
}

}  // namespace
}  // namespace sjoule::test
