// Sizes each process's requests from its earlier tasks, and tries them on its later ones. docs/requests.md has the
// method.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <random>
#include <span>

#include "core/model/csv_cell.hpp"
#include "core/model/text.hpp"
#include "core/system/text_reader.hpp"
#include "jobs/requests/sizing.hpp"

namespace sjoule {
namespace {

constexpr const char* usage = "Usage: request-fit [--earlier PERCENT] [--shuffle SEED] TRACE.csv...";
constexpr std::size_t least_earlier_tasks = 3;

struct Plan {
    std::size_t earlier_percent = 50;
    std::optional<std::uint32_t> seed;
    std::vector<std::string> files;
};

using Row = std::map<std::string, std::string, std::less<>>;
using Tasks = std::span<const JobSummary>;
using Trace = std::map<std::string, std::vector<JobSummary>>;

std::vector<std::string> cells_in(std::string_view line) {
    std::vector<std::string> cells;
    for (take_csv_cell(line, ",", cells.emplace_back()); line.starts_with(',');
         take_csv_cell(line, ",", cells.emplace_back()))
        line.remove_prefix(1);
    return cells;
}

Real number_in(std::string_view cell) {
    double value = 0;
    return std::from_chars(cell.data(), cell.data() + cell.size(), value).ec == std::errc{} ? Real{value}
                                                                                            : std::nullopt;
}

Count whole_in(std::string_view cell, double unit = 1) {
    const Real value = number_in(cell);
    return value ? Count{std::llround(*value / unit)} : std::nullopt;
}

// Nextflow's raw form has bytes and milliseconds. A task without a peak cannot be judged, so it is left out.
void add_nextflow_task(Row& row, Trace& trace) {
    JobSummary task;
    task.state = JobState::parse(row["status"]);
    task.node_count = 1;
    task.cpus = whole_in(row["cpus"]);
    task.time.limit_seconds = whole_in(row["time"], 1000);
    task.used.memory.allocated_bytes = whole_in(row["memory"]);
    task.demand.node_bytes = whole_in(row["peak_rss"]);
    task.demand.is_sampled = true;
    const Real milliseconds = number_in(row["realtime"]);
    if (!milliseconds || !task.demand.node_bytes || !task.used.memory.allocated_bytes) return;
    task.elapsed_seconds = *milliseconds / 1000;
    trace[row["process"]].push_back(task);
}

void add_eagle_job(Row& row, Trace& trace) {
    JobSummary job;
    job.state = JobState::parse(row["state"]);
    job.time.limit_seconds = whole_in(row["wallclock_req"]);
    job.elapsed_seconds = number_in(row["run_time"]);
    if (job.time.limit_seconds && job.elapsed_seconds) trace[row["user"] + ' ' + row["name"]].push_back(job);
}

Result<Trace> read_trace(const std::string& path) {
    const auto text = read_text_file(path);
    if (!text) return fail(text.error());
    Trace trace;
    std::vector<std::string> names;
    for (const std::string_view line : split(*text, '\n')) {
        std::vector<std::string> cells = cells_in(line);
        if (names.empty()) names = cells;
        Row row;
        for (std::size_t i = 0; i < std::min(names.size(), cells.size()); ++i) row[names[i]] = std::move(cells[i]);
        (row.contains("wallclock_req") ? add_eagle_job : add_nextflow_task)(row, trace);
    }
    if (!trace.empty()) return trace;
    return fail(path +
                " has no task. Give a CSV file with the columns process, status, memory, peak_rss and realtime, or "
                "user, name, state, wallclock_req and run_time.");
}

// Memory or time. A task holds its memory for its run time, and a time limit counts once.
struct Demanded {
    std::string_view title;
    Real (*asked)(const JobSummary&);
    Real (*used)(const JobSummary&);
    double (*weight)(const JobSummary&);
    Count Suggestion::* suggested;
    double simple_least;
};

constexpr std::array<Demanded, 2> demands{
    {{"Memory-hours", [](const JobSummary& job) { return real(job.used.memory.allocated_bytes); },
      [](const JobSummary& job) { return real(job.demand.node_bytes); },
      [](const JobSummary& job) { return *job.elapsed_seconds; }, &Suggestion::memory_bytes, 256 * bytes_per_mib},
     {"Hours of time limits", [](const JobSummary& job) { return real(job.time.limit_seconds); },
      // A job that was stopped needed at least its whole limit.
      [](const JobSummary& job) {
          return job.state == JobState::timeout ? real(job.time.limit_seconds) : job.elapsed_seconds;
      },
      [](const JobSummary&) { return 1.0; }, &Suggestion::time_seconds, 60}}};

// With a factor, it is the simple rule: that many times the earlier peak, and never more than before.
struct Method {
    std::string_view name;
    Real factor;
    MemorySampler sampler = MemorySampler::nextflow;
};

constexpr std::array<Method, 4> methods{{{"1.2 times the peak", 1.2},
                                         {"1.5 times the peak", 1.5},
                                         {"sjoule", {}},
                                         {"sjoule, as if Slurm had sampled", {}, MemorySampler::slurm}}};

Real request_from(Tasks earlier, const Demanded& demand, const Method& method) {
    if (method.factor) {
        double peak = 0;
        for (const JobSummary& task : earlier) peak = std::max(peak, demand.used(task).value_or(0));
        return std::max(*method.factor * peak, demand.simple_least);
    }
    RequestSizer sizer{method.sampler};
    for (const JobSummary& task : earlier) sizer.add(task);
    return real(sizer.finish().*demand.suggested);
}

struct Score {
    double before = 0;
    double after = 0;
    std::int64_t tasks = 0;
    std::int64_t too_small = 0;
};

Score score_of(const Trace& trace, const Demanded& demand, const Method& method, const Plan& plan) {
    Score score;
    for (const auto& [name, all] : trace) {
        const std::size_t count = all.size() * plan.earlier_percent / 100;
        if (count < least_earlier_tasks) continue;
        const Real request = request_from(Tasks{all}.first(count), demand, method);
        for (const JobSummary& task : Tasks{all}.subspan(count)) {
            const Real old = demand.asked(task);
            if (!old) continue;
            const double now = method.factor ? std::min(*request, *old) : request.value_or(*old);
            const bool is_too_small = now < *old && demand.used(task) > now;
            ++score.tasks;
            score.too_small += is_too_small ? 1 : 0;
            score.before += *old * demand.weight(task);
            score.after += (is_too_small ? now + *old : now) * demand.weight(task);
        }
    }
    return score;
}

void print_row(const std::vector<Trace>& traces, const Demanded& demand, const Method& method, const Plan& plan) {
    std::vector<double> savings;
    double sum = 0;
    Score all;
    for (const Trace& trace : traces) {
        const Score score = score_of(trace, demand, method, plan);
        if (score.before <= 0) continue;
        sum += savings.emplace_back(100 * (1 - score.after / score.before));
        all.tasks += score.tasks;
        all.too_small += score.too_small;
    }
    if (savings.empty()) return;
    fmt::print("| {} | {} | {:.1f}% | {:.2f}% ({} of {}) | {:.0f} |\n", demand.title, method.name,
               sum / static_cast<double>(savings.size()),
               100 * static_cast<double>(all.too_small) / static_cast<double>(all.tasks), all.too_small, all.tasks,
               fmt::join(savings, ", "));
}

Result<Plan> plan_of(std::span<char*> arguments) {
    Plan plan;
    for (std::size_t i = 1; i < arguments.size(); ++i) {
        const std::string_view word = arguments[i];
        if (!word.starts_with("--")) {
            plan.files.emplace_back(word);
            continue;
        }
        const auto value = ++i < arguments.size() ? parse_integer<std::uint32_t>(arguments[i]) : std::nullopt;
        if (value && word == "--shuffle") {
            plan.seed = value;
        } else if (value && word == "--earlier" && *value < 100) {
            plan.earlier_percent = *value;
        } else {
            return fail(usage);
        }
    }
    return plan.files.empty() ? Result<Plan>{fail(usage)} : plan;
}

Result<> run_plan(const Plan& plan) {
    std::vector<Trace> traces;
    for (const std::string& file : plan.files) {
        auto trace = read_trace(file);
        if (!trace) return fail(trace.error());
        std::mt19937 random{plan.seed.value_or(0)};
        for (auto& [name, tasks] : *trace) {
            if (plan.seed) std::ranges::shuffle(tasks, random);
        }
        traces.push_back(std::move(*trace));
    }
    fmt::print("| Of | Rule | Saved | Too small | Saved in each trace, in % |\n|---|---|--:|--:|---|\n");
    for (const Demanded& demand : demands) {
        for (const Method& method : methods) {
            if (demand.suggested == &Suggestion::memory_bytes || method.sampler != MemorySampler::slurm)
                print_row(traces, demand, method, plan);
        }
    }
    return {};
}

}  // namespace
}  // namespace sjoule

int main(int count, char** arguments) {
    const auto done = sjoule::plan_of({arguments, static_cast<std::size_t>(count)}).and_then(sjoule::run_plan);
    if (!done) fmt::print(stderr, "{}\n", done.error().message);
    return done ? 0 : 1;
}
