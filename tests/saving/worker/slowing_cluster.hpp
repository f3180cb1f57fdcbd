#pragma once

#include <deque>
#include <random>

#include "saving/controls/controlled_node.hpp"
#include "saving/node/node_slowing.hpp"
#include "saving/worker/permit_worker.hpp"
#include "support/fake_slurm.hpp"

namespace sjoule::test {

// One job at a time on up to two nodes, with the real hub's and agents' logic, controls and store, in simulated time.
// Node i has GPU i and socket i of one fake tree. The job's true speed comes from the files of that tree.
class SlowingCluster : public ControlledNode {
protected:
    static constexpr std::chrono::seconds tick = 10s;

    struct Node {
        std::string name;
        NodeControls controls;
        HeldDevices devices{};
        std::optional<NodeSlowing> agent{};
        std::deque<NodeSlowing::ControlWork> calls{};
        std::vector<SlowingOffer> offers{};
        bool has_job = false;
        bool must_not_open_gpus = false;
        NodeUsage usage{};
        LevelTrack level{};
        SlowdownRequest request{};
        EnergySoFar energy{};
    };

    SlowingCluster();

    // It asks for 10%, reports progress from its first node, and has half of its time bound by the clock.
    SlurmJob& start_job(ControlKind control = ControlKind::cpu_clock, std::size_t node_count = 1);
    // As in Slurm: the agents see the end, and then each node's epilog restores what is left.
    void end_job();
    void run_for(std::chrono::seconds span);
    [[nodiscard]] bool run_until_lowered();
    // One tick, in which the calls to the controls are made only if `with_calls`.
    void step(bool with_calls = true);

    void start_agent(Node& node);
    static void kill_agent(Node& node);
    void start_hub();
    void kill_hub();

    [[nodiscard]] bool is_lowered() const { return all_values() != originals; }
    [[nodiscard]] bool has_any_journal() const;
    [[nodiscard]] double true_slowdown() const { return elapsed_seconds / work_seconds - 1; }
    [[nodiscard]] std::string obstacle(std::size_t node = 0) const;
    [[nodiscard]] const PartSaving& saving(std::size_t node = 0) const { return nodes.at(node).usage.saving.value(); }

    Settings settings;
    ManualClock clock;
    FakeSlurm slurm{clock};
    std::deque<Node> nodes;
    std::optional<WriteQueue> writer;
    std::optional<PermitWorker> hub;
    bool hub_is_frozen = false;
    std::map<std::string, std::string> originals = all_values();

    RawJobId job = 0;
    bool sends_marks = true;
    bool is_suspended = false;
    bool meters_work = true;
    double clock_share = 0.5;
    double elapsed_seconds = 0;
    double work_seconds = 0;

private:
    [[nodiscard]] double clock_of(std::size_t node) const;
    void attend(Node& node);
    void settle(bool with_calls);

    ControlKind control_ = ControlKind::cpu_clock;
    MonoTime job_start_;
    std::mt19937 noise_{1};
};

}  // namespace sjoule::test
