#include <fcntl.h>
#include <sys/stat.h>

#include "core/system/file.hpp"
#include "measure/node/slurm_files.hpp"
#include "measure/sensors/gpu_node.hpp"

namespace sjoule::test {
namespace {

using Kind = HookEvent::Kind;

class SiteSettingsOnNode : public GpuNode {
protected:
    void configure(const std::string& slurm_conf, const std::string& cgroup_conf = "") {
        root.put("slurm.conf", slurm_conf);
        node.emplace(*sampler, "n1", root / "gres.conf",
                     StepAccess{[](const HookEvent&, int) { return std::make_unique<IdleStep>(); },
                                [](int) { return true; },
                                {},
                                [](int) { return std::string{}; },
                                [=](const std::string&) { return slurm_conf; },
                                [=](const std::string&) { return cgroup_conf; }});
    }

    HookEvent event_of(Kind kind, const std::string& step, const std::string& denied = "") {
        HookEvent event;
        event.kind = kind;
        event.at = at(now);
        event.job = identity(1);
        event.slurm_conf = root / "slurm.conf";
        event.step = step;
        event.job_cores = event.step_cores = "0-5";
        event.denied_devices = denied;
        return event;
    }

    void send(const HookEvent& event) {
        node->handle(event, 100, at(now));
        proceed();
    }

    const std::string run_in_job = "PrologFlags=Contain,RunInJob\nNodeName=n1 Gres=gpu:3\n";
};

TEST_F(SiteSettingsOnNode, UnderRunInJobTheExternStepIsTheJobAndItsDevicesAreItsGpus) {
    configure(run_in_job, "ConstrainDevices=yes");
    send(event_of(Kind::step_start, "extern", "nvidia0,nvidia2"));
    run(20s);
    EXPECT_TRUE(node->precedes_gpu_epilog(event_of(Kind::step_end, "extern")));
    send(event_of(Kind::step_end, "extern"));
    const NodeUsage usage = usage_of(1);
    EXPECT_TRUE(usage.saw_prolog && usage.ended);
    EXPECT_EQ(usage.gpus.at(0).slurm_index, 1);
    EXPECT_EQ(usage.energy.total(), joules(200L * 20));
}

TEST_F(SiteSettingsOnNode, UnderRunInJobUnconfinedGpusAreLeftOutAndSaidToBe) {
    configure(run_in_job);
    send(event_of(Kind::step_start, "extern"));
    HookEvent batch = event_of(Kind::step_start, "batch");
    batch.gpus_on_node = 1;
    send(batch);
    run(20s);
    const NodeUsage usage = usage_of(1);
    EXPECT_EQ(usage.gpu_count, 1);
    EXPECT_EQ(usage.energy.covered, 0s);
    EXPECT_TRUE(contains(usage.notes.at(0).text, "ConstrainDevices=yes"));
}

TEST_F(SiteSettingsOnNode, WithoutRunInJobAnExternStepIsNoProlog) {
    configure("PrologFlags=Contain\nNodeName=n1 Gres=gpu:3\n", "ConstrainDevices=yes");
    send(event_of(Kind::step_start, "extern"));
    EXPECT_FALSE(usage_of(1).saw_prolog);
}

TEST_F(SiteSettingsOnNode, AJobWithAllButTheReservedCoresHoldsTheWholeNode) {
    for (const auto& [reserved, is_whole] :
         {std::pair{"CoreSpecCount=2", true}, {"CpuSpecList=6-7", true}, {"CoreSpecCount=1", false}}) {
        start_agent(nullptr);
        configure(fmt::format("NodeName=n[1-2] {}\n", reserved));
        send(event_of(Kind::step_start, "batch"));
        EXPECT_EQ(usage_of(1).cores, 6);
        EXPECT_EQ(sampler->job(0).holding().cores_by_socket, (std::vector{4.0, is_whole ? 4.0 : 2.0})) << reserved;
    }
}

// Opening a FIFO with no writer hangs, as a file on a dead server does.
TEST(SlurmFiles, AReadThatHangsIsGivenUpAndTheLastTextServes) {
    const Scratch folder;
    folder.put("slurm.conf", "Epilog=/x");
    const std::string path = folder / "slurm.conf";
    const std::string text = read_slurm_conf(path);
    ASSERT_TRUE(contains(text, "Epilog=/x"));
    unlink(path.c_str());
    ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
    EXPECT_EQ(read_slurm_conf(path), text);
    EXPECT_EQ(read_slurm_conf(path), text);
    const Descriptor frees_the_reader{open(path.c_str(), O_WRONLY | O_CLOEXEC)};
}

TEST_F(FakeNode, AnInfinibandCounterThatHangsIsAGap) {
    const std::string port = "sys/class/infiniband/mlx5_0/ports/1/counters/";
    root.put(port + "port_rcv_data", "10\n");
    discover();
    EXPECT_EQ(hardware.traffic(at(0s)).size(), 1U);
    const std::string path = root / (port + "port_xmit_data");
    ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
    EXPECT_TRUE(hardware.traffic(at(1s)).empty());
    const Descriptor frees_the_reader{open(path.c_str(), O_WRONLY | O_CLOEXEC)};
}

}  // namespace
}  // namespace sjoule::test
