#pragma once

#include <map>

#include "core/model/mark.hpp"
#include "core/model/usage.hpp"

namespace sjoule {

// Turns the marks of one job's tasks on this node into the phases of its part, each with the totals at its start.
class PhaseLog {
public:
    explicit PhaseLog(NodeUsage& usage) : usage_{usage} {}

    // True if the mark begins a phase, which then waits for the next reading.
    bool add(const Mark& mark, WallTime at);
    // After a reading. It puts the phases that began since the totals were `before` into the part.
    void publish(const PhaseMark& before);
    // After a restart, when it is unknown how far each task had come.
    void forget_tasks();

private:
    [[nodiscard]] std::size_t size() const { return usage_.marks.size() + waiting_.size(); }
    [[nodiscard]] const PhaseMark& mark_at(std::size_t index) const;
    [[nodiscard]] bool repeats_own_phase(const Mark& mark, std::size_t passed) const;

    NodeUsage& usage_;
    std::vector<PhaseMark> waiting_;
    // For each step and rank, how many of the marks lie behind it.
    std::map<std::pair<std::string, std::string>, std::size_t> passed_;
    std::size_t passed_by_new_tasks_ = 0;
};

}  // namespace sjoule
