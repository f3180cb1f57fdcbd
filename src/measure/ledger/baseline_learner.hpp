#pragma once

#include <deque>

#include "health/health_messages.hpp"
#include "measure/ledger/meter_tree.hpp"

namespace sjoule {

// A node on which this many cores are busy is not quiet.
inline double quiet_cores(int cores) { return std::clamp(0.02 * cores, 0.25, 0.75); }

// Finds what each meter reads on an empty node: the median of its means over the last few quiet windows. A mean that
// contradicts what is known of the meter is a fault, and is not learned.
class BaselineLearner {
public:
    BaselineLearner(std::size_t meters, int cores, Duration window);

    // Starts from what was learned before a restart, so that one odd window cannot undo it.
    void remember(std::size_t meter, double watts);
    // It gives up a baseline that the like nodes contradict. One that it has learned yields only if they agree.
    void compare_with(std::size_t meter, const LikeIdle& like, MeterTree& tree);
    [[nodiscard]] bool like_nodes_overrule(std::size_t meter, double watts, BaselineOrigin origin) const;

    struct Usual {
        double watts = 0;
        BaselineOrigin origin = BaselineOrigin::like_nodes;
    };

    // The usual idle power, if that one is far from it.
    [[nodiscard]] std::optional<Usual> contradiction(const MeterInfo& info, std::size_t meter, double watts) const;

    void note_running_job();
    void note_vacancy(Duration length, Duration node_cpu_time, const std::vector<PartEnergy>& parts, MeterTree& tree);
    // For a GPU that is not read on an empty node. It is learned while it is free and a job holds another.
    void note_gpu(std::size_t meter, bool is_free, Duration length, const PartEnergy& part, MeterTree& tree);

private:
    struct FreeGpu {
        Duration length{};
        Microjoules energy;
        bool cooled = false;
    };

    struct Window {
        Duration length{};
        Duration cpu_time{};
        bool gpu_was_busy = false;
        std::vector<Microjoules> energy;
        std::vector<Duration> known;
    };

    void start_window();
    void learn_from_window(MeterTree& tree);
    void learn(std::size_t meter, Microjoules energy, Duration length, MeterTree& tree);

    int cores_;
    Duration window_length_;
    Window window_;
    bool cooled_ = false;
    std::vector<std::deque<double>> watts_;
    std::vector<FreeGpu> free_gpus_;  // By meter.
    std::vector<LikeIdle> like_;
};

}  // namespace sjoule
