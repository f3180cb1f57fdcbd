#pragma once

#include "jobs/timeline/grid.hpp"
#include "jobs/timeline/timeline.hpp"

namespace sjoule {

// One measure on each of a job's nodes or GPUs. Up to eight members get a line each. More are drawn as a band, and
// only the stragglers get lines.
class TraceGroup {
public:
    // `noun` is a plural. A member that stays within `tolerance` of the median is never a straggler.
    TraceGroup(std::string noun, double tolerance) : noun_{std::move(noun)}, tolerance_{tolerance} {}

    void add(std::string label, int colour, std::vector<Extent> slices);
    // It leaves the panel without traces if nothing is known.
    void draw(Panel& panel) const;

private:
    struct Member {
        std::string label;
        int colour = 0;
        std::vector<Extent> slices;
    };

    [[nodiscard]] std::vector<Real> medians() const;
    // Furthest first.
    [[nodiscard]] std::vector<const Member*> stragglers(const std::vector<Real>& medians) const;

    std::string noun_;
    double tolerance_;
    std::vector<Member> members_;
};

Trace line_of(std::string label, int colour, const std::vector<Extent>& slices);

}  // namespace sjoule
