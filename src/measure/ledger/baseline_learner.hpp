#pragma once

#include <deque>

#include "measure/ledger/meter_tree.hpp"

namespace sjoule {

// Finds what each meter reads on an empty node: the median of its means over the last few quiet windows.
class BaselineLearner {
public:
    BaselineLearner(std::size_t meters, int cores, Duration window);

    // Starts from what was learned before a restart, so that one odd window cannot undo it.
    void remember(std::size_t meter, double watts);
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
};

}  // namespace sjoule
