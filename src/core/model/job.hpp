#pragma once

#include <map>

#include "core/model/carbon_plan.hpp"
#include "core/model/file_use.hpp"
#include "core/model/job_record.hpp"
#include "core/model/note.hpp"
#include "core/model/series.hpp"

// The whole job, as docs/reports.md describes it. An empty optional is unknown.
namespace sjoule {

// Whose traffic a node's counters show. It is the job's own if the job had all of those nodes to itself.
enum class TrafficScope : std::uint8_t { job, node };
enum class IntensityBasis : std::uint8_t { actual, forecast };

constexpr std::array<std::string_view, 2> traffic_scope_names{"job", "node"};
constexpr std::array<std::string_view, 2> intensity_basis_names{"actual", "forecast"};
constexpr const auto& names_of(TrafficScope) { return traffic_scope_names; }
constexpr const auto& names_of(IntensityBasis) { return intensity_basis_names; }
constexpr const auto& names_of(FileSystemKind) { return file_system_kind_names; }
constexpr const auto& names_of(Network) { return network_names; }
constexpr const auto& names_of(PlanState) { return plan_state_names; }

struct PowerFigures {
    Real mean_watts;
    Real peak_watts;
    std::vector<Real> profile_watts;  // The mean over equal slices of the run.
};

struct FileSystemFigures {
    Text mount;
    std::string type;
    FileSystemKind kind = FileSystemKind::local;
    FileCounts counts;
    std::int64_t distinct_files = 0;
    Count largest_folder_bytes;
};

struct TrafficFigures {
    Network network = Network::lustre;
    std::string device;
    TrafficScope scope = TrafficScope::job;
    TrafficCounts counts;
};

struct EventFigures {
    std::string name;
    std::int64_t total = 0;
    bool complete = true;  // Every task that was to count it did.
    bool multiplexed = false;
    // Of the step that counted the most.
    std::string step;
    std::int64_t tasks = 0;
    std::int64_t least = 0;
    std::int64_t most = 0;
};

struct MetricFigures {
    std::string name;
    double value = 0;
    bool socket_wide = false;
};

struct CounterFigures {
    std::vector<EventFigures> events;
    Real instructions_per_cycle;
    Real flops_per_second;
    Real gflop_per_joule;
    Text cache_event;
    Real cache_misses_per_1000_instructions;
    Text group;
    std::vector<MetricFigures> metrics;
};

struct CarbonFigures {
    Real grams;
    Real mean_intensity;
    Real pue;
    Text source;
    std::optional<IntensityBasis> basis;
    Real coverage;
    Real embodied_grams;
    // Of a job that may wait.
    std::optional<PlanState> plan;
    std::optional<WallTime> allowed_until;
    std::optional<WallTime> planned_start;
    Real planned_intensity;
    Real intensity_at_submit;
    Real expected_saved_grams;
    Real saved_grams;
};

// Of its energy at the site's price, without cooling.
struct CostFigures {
    Real amount;
    Text currency;
};

struct GpuFigures {
    std::string node;
    std::string uuid;
    Count index;
    Text model;
    Count joules;
    Real mean_watts;
    Real idle_watts;
    Real limit_watts;
    Real utilization;
    Count memory_peak_bytes;
    Real sm_activity;
    Real share;
    std::optional<Quality> quality{};

    // Scaled from its share to a whole board. Unknown if a model stood in for the meter.
    [[nodiscard]] Real metered_board_watts() const {
        if (!mean_watts || quality == Quality::estimated || share.value_or(1) <= 0) return std::nullopt;
        // A part that is alone on its board is charged all of the board's work.
        const bool is_over_its_part = share.value_or(1) < 1 && limit_watts && *mean_watts > *limit_watts;
        return (is_over_its_part ? *limit_watts : *mean_watts) / share.value_or(1);
    }
};

struct NodeFigures {
    std::string name;
    Resources used;
};

struct StepFigures {
    std::string id;
    std::optional<WallTime> start;
    Real elapsed_seconds;
    std::optional<Outcome> outcome;
    Resources used;
    std::map<std::string, std::int64_t> counters;
    std::optional<WallTime> end{};
    Text name{};
};

// From one `sjoule mark` to the next, in seconds from the job's start.
struct PhaseSpan {
    double from_seconds = 0;
    double to_seconds = 0;
};

// All the spans that have one name.
struct PhaseFigures {
    std::string name;
    Real elapsed_seconds;
    EnergyFigures energy;
    Real gpu_utilization{};
    // Its time between two readings of which one belongs to another phase, on the node that has the most of it.
    Real interpolated_seconds{};
    std::vector<PhaseSpan> spans{};
};

struct Advice {
    std::string id;
    std::string text;
};

// What the site's policy last did about the job under one rule.
struct PolicyNotice {
    WallTime time;
    std::string rule;
    std::string action;
    std::string text;
};

struct MissingNode {
    std::string node;
    Note reason;
};

// What a whole job has beyond its record.
struct JobDetails {
    PowerFigures power;
    CarbonFigures carbon;
    std::vector<GpuFigures> gpus;
    std::vector<NodeFigures> nodes;
    std::vector<StepFigures> steps;
    std::vector<Advice> advice;
    std::vector<std::string> sources;
    std::vector<MissingNode> missing;
    std::vector<Note> notes;
    std::vector<PolicyNotice> policy{};
    std::vector<FileSystemFigures> files{};
    std::vector<TrafficFigures> traffic{};
    CounterFigures counters{};
    CostFigures cost{};
    std::vector<PhaseFigures> phases{};
};

// NOLINTNEXTLINE(misc-multiple-inheritance): both bases are plain records.
struct Job : JobRecord, JobDetails {};

struct NodeSeries {
    std::string node;
    Series series;
};

struct PageOfSeries {
    std::vector<NodeSeries> series;
    std::string next;  // The last node, unless no other follows.
};

struct NodeLedger {
    std::string node;
    NodeBalance balance;
    Duration heard{};  // How much of the period its books reach over, with readings or not.
    Duration off{};    // How much of the period Slurm had it powered down. No readings are expected of that time.

    [[nodiscard]] bool is_off() const { return heard <= Duration{} && off > Duration{}; }
    [[nodiscard]] bool is_silent() const { return heard <= Duration{} && off <= Duration{}; }
    // A part of the balance as power. It is unknown if some meter was unread for a while.
    [[nodiscard]] Real watts(Microjoules energy) const {
        if (heard <= Duration{} || balance.covered < heard * 49 / 50) return std::nullopt;
        return static_cast<double>(whole_joules(energy)) / to_seconds(heard);
    }
};

}  // namespace sjoule
