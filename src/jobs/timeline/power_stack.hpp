#pragma once

#include "jobs/timeline/grid.hpp"
#include "jobs/timeline/timeline.hpp"

namespace sjoule {

// Nodes start and end a job a moment apart, and Slurm's own times are whole seconds.
constexpr Duration edge_slack = 2s;

// The job's power by part. The layers' area is the energy that was read, and what was not read is never among them.
class PowerStack {
public:
    explicit PowerStack(const Grid& grid);

    // Gives the node's own power, which is known where all of its energy is.
    Cells add_node(const std::vector<Series>& series);
    void draw(Panel& panel) const;

private:
    struct Watch {
        double from = 0;  // When the job's edge, or a reading, is first due and last.
        double to = 0;
        std::vector<double> by_node_meter;  // Seconds of each cell, in which it holds what other meters miss.
    };

    void add_series(const Series& series, const Cells& cells, const Watch& watch, Cells& node);

    const Grid& grid_;
    std::array<std::vector<Real>, metric_count> joules_by_metric_;  // By slice. Empty for a part without a meter.
    std::vector<Real> unread_joules_;
    Cells total_;
};

}  // namespace sjoule
