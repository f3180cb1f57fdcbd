#pragma once

#include "jobs/timeline/grid.hpp"
#include "jobs/timeline/timeline.hpp"

namespace sjoule {

// One figure of each of a job's nodes or GPUs. A few are a line each; more are a band, with those that stray named.
class Crowd {
public:
    // `noun` is a plural. A departure from the others of less than `trifle` is never straying.
    Crowd(std::string noun, double trifle) : noun_{std::move(noun)}, trifle_{trifle} {}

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
    double trifle_;
    std::vector<Member> members_;
};

Trace line_of(std::string label, int colour, const std::vector<Extent>& slices);

}  // namespace sjoule
