#include "carbon/client/simulator.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "api/client/history.hpp"
#include "api/client/hub_client.hpp"
#include "carbon/planner/suspend_time.hpp"
#include "carbon/planner/workload.hpp"
#include "carbon/sources/stated_zone.hpp"
#include "carbon/sources/zone_database.hpp"
#include "core/model/gpu_types.hpp"
#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "core/system/text_reader.hpp"
#include "output/terminal/progress.hpp"
#include "slurm/sacct/stamps.hpp"

namespace sjoule {
namespace {

using std::chrono::days;

// A node that is off still feeds its BMC: about 10 W, where it idles at about 200 W.
constexpr double off_share_of_idle = 0.05;
// The replay keeps the state of each node. No cluster has nearly as many.
constexpr std::int64_t most_nodes = 1'000'000;

struct PastJobs {
    std::vector<TraceJob> jobs;  // In the order of submission. There is at least one.
    double idle_watts = 0;       // Of a unit, by the site's model.
    Count size;                  // Of the cluster, if the history says.
    bool is_dated = true;
    std::vector<std::string> notes;
    TimeZone zone{};                  // That in which their days are counted.
    std::int64_t units_per_node = 1;  // As far as the history shows.
};

void note_count(PastJobs& past, std::int64_t jobs, std::string_view what) {
    if (jobs > 0) past.notes.push_back(fmt::format("For {}, {}.", counted(jobs, "job"), what));
}

// StartTime is written as date(1) prints it: "Tue Feb 21 18:44:15 CET 2006".
constexpr std::size_t start_time_words = 6;

std::optional<TimeZone> zone_of_trace(const SwfTrace& trace) {
    if (auto named = time_zone_named(trace.zone_name)) return *std::move(named);
    if (const auto start = words(trace.start_time); start.size() == start_time_words) {
        if (const auto abbreviated = grid::zone_in_cell(start[4])) return abbreviated->literal;
    }
    constexpr std::int32_t largest_offset = 14 * 3600;
    if (trace.zone_offset >= -largest_offset && trace.zone_offset <= largest_offset)
        return TimeZone{trace.zone_offset.value_or(0), {}};
    return std::nullopt;
}

void date_by_start_time(SwfTrace& trace, const TimeZone& zone) {
    const auto start = words(trace.start_time);
    if (start.size() < start_time_words - 1) return;
    const std::string stamp = fmt::format("{} {} {} {}", start[2], start[1], start.back(), start[3]);
    const sacct::Value origin = sacct::StampReader{zone}.read(stamp).unix_seconds;
    if (!sacct::known(origin)) return;
    for (TraceJob& job : trace.jobs) job.submit += std::chrono::seconds{origin};
    trace.is_dated = true;
}

// A job that is larger than MaxNodes shows that a node has several processors, but not how many.
void take_size_from_nodes(PastJobs& past, Count nodes) {
    if (!nodes || std::ranges::any_of(past.jobs, [&](const TraceJob& job) { return job.size > *nodes; })) return;
    past.size = nodes;
    past.notes.push_back(fmt::format("The trace has no MaxProcs, so each of its {} is taken to be one processor.",
                                     counted(*nodes, "node")));
}

Result<PastJobs> from_swf(const SimulationRequest& request, const AccountingSettings& model) {
    const std::string& file = request.swf;
    const Period& period = request.query.filter.period;
    auto trace =
        read_file(file == "-" ? "/dev/stdin" : file).and_then([&](const std::string& bytes) -> Result<SwfTrace> {
            if (bytes.starts_with("\x1f\x8b")) return fail(file + " is compressed. Unpack it with gunzip.");
            return decode_text(bytes).and_then(read_swf).map_error(
                [&](const Error& error) { return Error{file + ": " + error.message}; });
        });
    if (!trace) return fail(trace.error());
    const auto zone = zone_of_trace(*trace);
    if (zone && !trace->is_dated) date_by_start_time(*trace, *zone);
    PastJobs past{std::move(trace->jobs), model.idle_watts_per_cpu, trace->processors, trace->is_dated, {}};
    if (zone && past.is_dated) past.zone = *zone;
    if (trace->processors && trace->nodes)
        past.units_per_node = std::max<std::int64_t>(*trace->processors / *trace->nodes, 1);
    if (!past.size && !request.size && request.load == 0) take_size_from_nodes(past, trace->nodes);
    std::erase_if(past.jobs, [&](const TraceJob& job) {
        return job.submit < period.since || (period.until && job.submit >= *period.until);
    });
    for (TraceJob& job : past.jobs) job.watts = static_cast<double>(job.size) * model.busy_watts_per_cpu;
    past.notes.push_back(
        fmt::format("SWF has no energy, so each busy processor is taken to draw {:g} W.", model.busy_watts_per_cpu));
    note_count(past, trace->jobs_that_never_ran, "the trace has no run time or size, and they are left out");
    return past;
}

double idle_watts_held_by(const JobSummary& job, const Settings& settings) {
    const double boards = job.gpu.boards.value_or(static_cast<double>(job.gpu_count.value_or(0)));
    const double board_watts =
        settings.power.gpu_idle_watts.value_or(typical_gpu_power(job.gpu.type.value_or(""), {}).idle_watts);
    return job.held_cpus().value_or(0) * settings.accounting.idle_watts_per_cpu + boards * board_watts;
}

// A job that was resized is replayed at its mean size.
Count size_in(std::string_view unit, const JobSummary& job) {
    if (unit == "GPU") return job.gpu_count;
    if (unit == "node") return job.node_count;
    return std::llround(job.held_cpus().value_or(0));
}

Result<PastJobs> from_history(const SimulationRequest& request, const Settings& settings) {
    PastJobs past;
    past.zone = request.query.zone;
    std::int64_t incomplete = 0;
    std::int64_t unsubmitted = 0;
    std::int64_t estimated = 0;
    double unit_seconds = 0;
    const auto add = [&](const JobSummary& job) {
        if (!job.ran || (job.state && !is_final(job.state)) || job.elapsed_seconds < 1) return;
        const Count size = size_in(request.unit, job);
        const auto submit = job.submit ? job.submit : job.start;
        if (size.value_or(0) <= 0 || !submit || !job.used.energy.joules) {
            ++incomplete;
            return;
        }
        if (*submit < request.query.filter.period.since) return;
        const double seconds = *job.elapsed_seconds;
        past.jobs.push_back({*submit, std::chrono::seconds{std::llround(seconds)},
                             std::chrono::seconds{job.time.limit_seconds.value_or(0)}, *size,
                             *job.used.energy.joules / seconds, job.user.value_or(""), job.name.value_or("")});
        if (const std::int64_t nodes = job.node_count.value_or(0); nodes > 0)
            past.units_per_node = std::max(past.units_per_node, (*size + nodes - 1) / nodes);
        if (!job.submit) ++unsubmitted;
        if (job.used.energy.by_quality[Quality::estimated] > 0) ++estimated;
        past.idle_watts += idle_watts_held_by(job, settings) * seconds;
        unit_seconds += static_cast<double>(*size) * seconds;
    };
    const auto read =
        History::open(request.dump, request.query, Detail::names, settings).and_then([&](const History& history) {
            return history.each_summary(add);
        });
    if (!read) return fail(read.error());
    past.idle_watts /= std::max(unit_seconds, 1.0);
    note_count(past, incomplete,
               fmt::format("the records have no {}s, times or energy, and they are left out", request.unit));
    note_count(past, unsubmitted, "the time of submission is unknown, and the start stands in");
    note_count(past, estimated, "the power is an estimate");
    return past;
}

Result<PastJobs> load_past_jobs(const SimulationRequest& request, const Settings& settings) {
    auto past = request.swf.empty() ? from_history(request, settings) : from_swf(request, settings.accounting);
    if (!past) return past;
    if (past->jobs.empty()) {
        return fail(fmt::format(
            "there is no job to replay. Each needs a time of submission, a run time and its {}s. Try a longer "
            "period, or fewer filters.",
            request.unit));
    }
    std::stable_sort(past->jobs.begin(), past->jobs.end(), [](auto& a, auto& b) { return a.submit < b.submit; });
    note_count(*past, std::ranges::count_if(past->jobs, [](auto& job) { return job.limit == 0s; }),
               "the time limit is unknown, so the run time is taken to be known beforehand");
    for (TraceJob& job : past->jobs) job.limit = std::max(job.limit, job.run);
    return past;
}

Result<> fit_cluster(PastJobs& past, SimulationRequest& request) {
    const std::int64_t largest = std::ranges::max_element(past.jobs, {}, &TraceJob::size)->size;
    std::int64_t& size = request.scenario.size = request.size.value_or(past.size.value_or(0));
    if (request.load > 0) {
        const Real demand = mean_demand(past.jobs);
        if (!demand) return fail("the jobs were all submitted at once, so they have no load. Give --cpus N.");
        size = std::max<std::int64_t>(std::llround(*demand / request.load), 1);
        if (size < largest)
            past.notes.emplace_back("The cluster is larger than --load asks, so that the largest job fits.");
        size = std::max(size, largest);
    }
    if (size == 0) return fail("give the cluster's size with --cpus, --nodes or --gpus, or with --load such as 60%.");
    const auto too_large =
        static_cast<std::int64_t>(std::erase_if(past.jobs, [&](const TraceJob& job) { return job.size > size; }));
    if (past.jobs.empty())
        return fail(fmt::format("no job fits on {}. The largest needs {}.", counted(size, request.unit), largest));
    note_count(past, too_large, "the cluster is too small, and they are left out");
    return {};
}

Result<GridIntensity> grid_for(const PastJobs& past, const CarbonSettings& carbon, const Settings& settings) {
    if (carbon.provider == "constant" || carbon.provider == "file") return local_grid(carbon);
    if (settings.hub.address.host.empty()) return fail("give the grid's intensities with --intensity FILE.");
    return hubs_grid(settings, carbon, past.jobs.front().submit, past.jobs.back().submit + days{365});
}

Result<> complete_power_down(PastJobs& past, SimulationRequest& request) {
    Scenario& scenario = request.scenario;
    if (!scenario.power_down) return {};
    PowerDown& terms = *scenario.power_down;
    terms.units_per_node = std::min(request.units_per_node.value_or(past.units_per_node), scenario.size);
    if (scenario.size / terms.units_per_node > most_nodes) {
        return fail(fmt::format(
            "power-down is replayed on at most {}. Give a smaller cluster, or a node's size with --per-node.",
            counted(most_nodes, "node")));
    }
    if (request.unit != "node" && !request.units_per_node) {
        past.notes.push_back(
            fmt::format("Each node is taken to have {}. If it has more, the saving is smaller: give --per-node.",
                        counted(terms.units_per_node, request.unit)));
    }
    double joules = 0;
    double unit_seconds = 0;
    for (const TraceJob& job : past.jobs) {
        joules += job.watts * to_seconds(job.run);
        unit_seconds += static_cast<double>(job.size) * to_seconds(job.run);
    }
    terms.boot_watts = request.boot_watts.value_or(std::max(joules / unit_seconds, scenario.idle_watts));
    terms.off_watts = request.off_watts.value_or(off_share_of_idle * scenario.idle_watts);
    if (terms.off_watts <= scenario.idle_watts) return {};
    return fail(fmt::format(
        "--off-watts is more than the {:.3g} W of an idle {}. Give the watts of one {}, or give --idle-watts too.",
        scenario.idle_watts, request.unit, request.unit));
}

void move_jobs_to(WallTime start, PastJobs& past) {
    const WallTime first = past.jobs.front().submit;
    const WallTime first_local = first + std::chrono::seconds{past.zone.offset_at(to_unix_seconds(first))};
    const days shift = std::chrono::floor<days>(start) - std::chrono::floor<days>(first_local);
    for (TraceJob& job : past.jobs) job.submit += shift;
    past.is_dated = true;
}

Result<> replay_into(SimulationReport& report, const PastJobs& past, const IntensitySeries& truth) {
    Progress progress{"simulating", 100};
    const auto on_progress = [&](double share) { progress.set_done(std::llround(100 * share)); };
    return simulate(past.jobs, truth, report.scenario, on_progress).map([&](std::vector<StrategyOutcome> outcomes) {
        report.outcomes = std::move(outcomes);
        if (const auto& terms = report.scenario.power_down)
            report.recommended_suspend_time = recommended_suspend_time(report.outcomes, *terms);
    });
}

Result<> replay_with_grid(SimulationReport& report, const PastJobs& past, const SimulationRequest& request,
                          const Settings& settings) {
    if (!past.is_dated) return fail(request.swf + " has no UnixStartTime. Give its first day with --start DATE.");
    const auto grid = grid_for(past, request.carbon, settings);
    if (!grid) return fail(grid.error());
    const IntensitySeries truth{with_short_gaps_filled(grid->series.slots())};
    return replay_into(report, past, truth).map([&] {
        report.source = grid->source;
        if (const auto gaps = std::ssize(truth.slots()) - std::ssize(grid->series.slots()); gaps > 0)
            report.notes.push_back(
                fmt::format("For {} in the intensities, the higher value beside it stands in.", counted(gaps, "gap")));
    });
}

}  // namespace

Result<SimulationReport> simulate_past_jobs(SimulationRequest request, const Settings& settings) {
    auto past = load_past_jobs(request, settings);
    if (!past) return fail(past.error());
    request.scenario.idle_watts = request.idle_watts.value_or(past->idle_watts);
    const auto fitted = fit_cluster(*past, request).and_then([&] { return complete_power_down(*past, request); });
    if (!fitted) return fail(fitted.error());
    if (request.start) move_jobs_to(*request.start, *past);

    SimulationReport report{
        request.scenario,         request.unit,           {}, std::ssize(past->jobs), past->jobs.front().submit,
        past->jobs.back().submit, mean_demand(past->jobs)};
    report.is_dated = past->is_dated;
    if (report.load) *report.load /= static_cast<double>(request.scenario.size);
    report.notes = std::move(past->notes);
    if (report.load > 1)
        report.notes.emplace_back("The jobs need more than the cluster has, so the bound says little.");
    Result<> replayed = replay_with_grid(report, *past, request, settings);
    if (!replayed && !request.needs_grid) {
        report.notes.push_back("Carbon and delays are left out, for lack of intensities: " + replayed.error().message);
        std::erase_if(report.scenario.strategies, delays_jobs);
        replayed = replay_into(report, *past, {});
    }
    return replayed.map([&] { return std::move(report); });
}

}  // namespace sjoule
