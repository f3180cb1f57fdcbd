#pragma once

#include <string>
#include <vector>

#include "core/model/job.hpp"
#include "core/model/measures.hpp"

// Figures over time, thinned and scaled for drawing. Every form of graph is made from this alone.
namespace sjoule {

enum class TraceKind : std::uint8_t {
    peak,    // The highest that the layers reached together within each slice.
    layer,   // Stacked on the layers before it.
    unread,  // The top layer: what the meters that gave no reading last gave. It is no measurement.
    band,    // Many nodes or GPUs: their median, lowest and highest.
    line,
};

constexpr std::array<std::string_view, 5> trace_kind_names{"peak", "layer", "unread", "band", "line"};
constexpr const auto& names_of(TraceKind) { return trace_kind_names; }

// Colours are places in the renderers' palette.
constexpr int colour_count = 8;
constexpr int grey = 7;

// One value for each slice, and none for a gap.
struct Trace {
    std::string label;
    TraceKind kind = TraceKind::line;
    int colour = 0;
    std::vector<Real> values;
    // The extremes within each slice. Both are empty if they would only repeat the values.
    std::vector<Real> lows{};
    std::vector<Real> highs{};

    [[nodiscard]] bool is_stacked() const { return kind == TraceKind::layer || kind == TraceKind::unread; }
    [[nodiscard]] Real low(std::size_t slice) const { return (lows.empty() ? values : lows)[slice]; }
    [[nodiscard]] Real high(std::size_t slice) const { return (highs.empty() ? values : highs)[slice]; }
};

// A limit or a threshold.
struct Level {
    std::string label;
    double value = 0;
};

// How far a panel's axis reaches past its highest value or level.
constexpr double headroom = 1.06;

struct Panel {
    std::string id;
    std::string title;
    std::string unit;
    std::vector<Trace> traces{};
    std::vector<Level> levels{};
    std::string note{};
    double top = 0;  // Of its axis, which starts at 0.
    double tick = 0;

    [[nodiscard]] bool is_gap(std::size_t slice) const;
    // With the layers stacked.
    [[nodiscard]] Real highest(std::size_t slice) const;
};

struct StepBar {
    std::string label;
    double from_seconds = 0;
    double to_seconds = 0;
    int lane = 0;
    bool failed = false;
};

struct Timeline {
    WallTime start;
    std::vector<double> edges;  // Of the slices, in seconds from the start. Empty if there are no readings.
    std::vector<Panel> panels;
    std::vector<StepBar> steps;
    std::vector<StepBar> phases{};  // All in lane 0.

    [[nodiscard]] std::size_t slices() const { return edges.empty() ? 0 : edges.size() - 1; }
    [[nodiscard]] double seconds() const { return edges.empty() ? 0 : edges.back(); }
    // Whether its lists fit one another, as the renderers assume.
    [[nodiscard]] bool is_consistent() const;
};

struct JobGraph {
    Job job;
    Timeline timeline;
};

// 1, 2 or 5 times a power of ten, so that at most that many of them reach `highest`.
double tick_for(double highest, double most_ticks);

// Puts a fitting prefix before the unit of a panel's values, keeps four digits, and chooses its axis.
void fit_to_axis(Panel& panel, const MeasureUnit& base);

// The cluster's power by jobs, idle and system, from its ledger in order of time.
Timeline timeline_of(const std::vector<LedgerSpan>& ledger);

// The steps as bars in a few lanes. Those that are too short or too many to tell apart share a bar.
std::vector<StepBar> lay_out_steps(const std::vector<StepFigures>& steps, WallTime start, double seconds);

// A bar for each span of the job's phases.
std::vector<StepBar> lay_out_phases(const Job& job, WallTime start, double seconds);

struct TimeTick {
    double seconds = 0;
    std::string label;
};

// Round times since the start, from 0.
std::vector<TimeTick> time_ticks(double seconds, int most);

}  // namespace sjoule
