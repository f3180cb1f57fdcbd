#pragma once

#include <span>

#include "measure/sensors/file_watch.hpp"

namespace sjoule {

// Ties the node's one FileWatch to its jobs and their steps. Without a watch, it leaves their file operations unknown.
class JobFileTracker {
public:
    explicit JobFileTracker(FileWatch* watch) : watch_{watch} {}

    // `usage` must stay where it is until it has been updated once after its end.
    void begin_step(NodeUsage& usage, const std::string& step, std::optional<StepCgroup> cgroup);
    // What it has so far was counted by an earlier agent, and is added to.
    void resume(NodeUsage& usage);
    void end_step(NodeUsage& usage, const std::string& step);
    void update(const std::vector<NodeUsage*>& usages);

private:
    struct Followed {
        std::uint32_t number = 0;
        std::map<std::string, StepCgroup> steps;
        bool lacks_a_step = false;
        JobFiles earlier;
    };

    void update_together(std::span<NodeUsage* const> usages);

    FileWatch* watch_;
    std::uint32_t last_number_ = 0;
    std::map<NodeUsage*, Followed> jobs_;
};

}  // namespace sjoule
