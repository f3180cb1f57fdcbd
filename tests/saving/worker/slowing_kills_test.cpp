#include "saving/worker/slowing_cluster.hpp"

namespace sjoule::test {
namespace {

enum class Victim : std::uint8_t { job, agent_under_systemd, agent_restarted, agent_for_good, hub, frozen_hub, all };

// NOLINTNEXTLINE(misc-multiple-inheritance): GoogleTest gives an existing fixture a parameter in this way.
class SlowingKills : public SlowingCluster, public testing::WithParamInterface<Victim> {
protected:
    // An agent may die before a call to a control, or after it and before it has seen the result.
    static void kill_in_a_call(Node& node, std::mt19937& random) {
        if (!node.calls.empty() && random() % 2 == 0) node.calls.front()(node.controls);
        kill_agent(node);
    }

    // Each case ends with what must bring back full speed while the job still runs, if anything must.
    void strike(std::mt19937& random, std::size_t node_count) {
        Node& node = nodes.at(random() % node_count);
        switch (GetParam()) {
            case Victim::job:
                return;
            case Victim::agent_under_systemd:
                kill_in_a_call(node, random);
                ASSERT_EQ(failure_of(node.controls.restore_all()), "");
                run_for(settings.slurm.refresh);
                break;
            case Victim::agent_restarted:
                kill_in_a_call(node, random);
                start_agent(node);
                if (node_count > 1) return;
                break;
            case Victim::agent_for_good:
                kill_in_a_call(node, random);
                return;
            case Victim::hub:
                kill_hub();
                break;
            case Victim::frozen_hub:
                hub_is_frozen = true;
                run_for(2min);
                break;
            case Victim::all:
                for (Node& each : nodes) kill_in_a_call(each, random);
                kill_hub();
                return;
        }
        ASSERT_EQ(all_values(), originals);
    }
};

// Seven kinds of 150 are 1,050 kills, each while a device is lowered.
TEST_P(SlowingKills, LeaveNoSettingBehind) {
    for (unsigned seed = 0; seed < 150; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random{seed * 7 + static_cast<unsigned>(GetParam())};
        const auto control = static_cast<ControlKind>(random() % control_kind_names.size());
        const std::size_t node_count = 1 + random() % 2;
        sends_marks = control != ControlKind::gpu_clock || random() % 2 == 0;
        start_job(control, node_count);
        run_for(tick * (random() % 40));
        ASSERT_TRUE(run_until_lowered());
        for (auto ticks = random() % 7; ticks > 0; --ticks) step(false);
        ASSERT_TRUE(is_lowered());

        ASSERT_NO_FATAL_FAILURE(strike(random, node_count));
        if (random() % 2 == 0 && GetParam() != Victim::job) {
            start_hub();
            run_for(tick * (random() % 30));
        }
        end_job();
        ASSERT_EQ(all_values(), originals);
        ASSERT_FALSE(has_any_journal());
        // However often the hub has started, it has extended the limit of 240 minutes once.
        ASSERT_EQ(slurm.job(job).time_limit, 276min);
        hub.reset();
    }
}

INSTANTIATE_TEST_SUITE_P(OfEachKind, SlowingKills,
                         testing::Values(Victim::job, Victim::agent_under_systemd, Victim::agent_restarted,
                                         Victim::agent_for_good, Victim::hub, Victim::frozen_hub, Victim::all),
                         [](const auto& each) { return std::to_string(each.index); });

}  // namespace
}  // namespace sjoule::test
