// Replays curves of speed and power through the tuner. docs/saving-results.md has the method.
#include <fmt/format.h>

#include <functional>
#include <map>
#include <span>

#include "core/model/text.hpp"
#include "saving/tuner/ceiling.hpp"
#include "saving_curves.hpp"

namespace sjoule {
namespace {

constexpr const char* usage = "Usage: saving [--only devices|scenarios|ceiling] [--seed FIRST] CURVES.csv|--model";
constexpr double hour = 3600;
constexpr double job_work = 4 * hour;
constexpr std::uint64_t seeds_of_a_curve = 5;
constexpr std::array<double, 2> bounds{0.05, 0.10};

double saving_at(const Curve& curve, std::size_t level, double without_watts = 0) {
    return 1 - curve[level].relative_time * (curve[level].watts - without_watts) / (curve[0].watts - without_watts);
}

std::size_t best_fixed_level(const Curve& curve, double bound) {
    std::size_t best = 0;
    for (std::size_t i = 1; i < curve.size(); ++i) {
        if (curve[i].relative_time <= 1 + bound && saving_at(curve, i) > saving_at(curve, best)) best = i;
    }
    return best;
}

// Each part of the job is at its own best level.
double best_saving(const SlowedJob& job, double bound) {
    double saved = 0;
    double full = 0;
    for (const JobPart& part : job.parts) {
        const double joules = part.work * part.curve[0].watts;
        full += joules;
        saved += joules * saving_at(part.curve, best_fixed_level(part.curve, bound));
    }
    return saved / full;
}

// What a scenario makes a run from. `other` is another workload of the same device.
struct Run {
    const Curve& curve;
    const Curve& other;
    SeededNoise noise;
    TunerSetup setup;
    SlowedJob job;
};

void alternate_phases(Run& run, double work, bool is_marked) {
    run.job.parts.clear();
    const double other_rate = std::exp(0.3 * run.noise.normal());
    double done = 0;
    while (done < job_work) {
        const bool is_other = run.job.parts.size() % 2 == 1;
        run.job.parts.push_back({is_other ? run.other : run.curve, work * (0.75 + run.noise.uniform() / 2),
                                 is_other ? other_rate : 1, is_marked && is_other ? 1U : 0U});
        done += run.job.parts.back().work;
    }
}

// Full speed becomes 15% faster, and the lowered levels stay as they were, in speed and in power.
void hide_a_rise(Run& run) {
    Curve faster = run.curve;
    for (Setting& setting : std::span{faster}.subspan(1)) {
        const double most = run.setup.is_clock ? std::max(setting.relative_time, 1 / setting.level) : 1e9;
        setting.relative_time = std::min(most, setting.relative_time * 1.15);
    }
    const double before = job_work * (0.25 + run.noise.uniform() / 2);
    run.job.parts = {{run.curve, before}, {faster, job_work - before, 1.15}};
}

// The device has nothing to do, so the level changes neither time nor power.
JobPart stall(const Curve& curve, double seconds) {
    JobPart part{curve, seconds, 0};
    for (Setting& setting : part.curve) setting = {setting.level, 1, curve[0].watts / 2};
    return part;
}

void add_stalls(Run& run) {
    run.job.parts.clear();
    run.job.work_between_marks = 1;
    for (int i = 0; i < 8; ++i) {
        run.job.parts.push_back({run.curve, job_work / 8 * (0.5 + run.noise.uniform())});
        run.job.parts.push_back(stall(run.curve, 10 + 170 * run.noise.uniform()));
    }
}

void drift(Run& run, double change) {
    run.job.parts.clear();
    for (int i = 0; i < 80; ++i) run.job.parts.push_back({run.curve, job_work / 80, 1 + change * i / 79});
}

// The power is the same at every level, and no level is faster than full speed.
void remove_the_gain(Run& run) {
    for (Setting& setting : run.job.parts[0].curve)
        setting = {setting.level, std::max(1.0, setting.relative_time), run.curve[0].watts};
}

struct Scenario {
    std::string_view name;
    void (*change)(Run&);
};

constexpr auto scenarios = std::to_array<Scenario>({
    {"Steady, 4 h", [](Run&) {}},
    {"Steady, 24 h", [](Run& run) { run.job.parts[0].work = 24 * hour; }},
    {"Steady, 1 h", [](Run& run) { run.job.parts[0].work = hour; }},
    {"Steady, 20 min", [](Run& run) { run.job.parts[0].work = hour / 3; }},
    {"1 h, right learned level",
     [](Run& run) {
         run.job.parts[0].work = hour;
         run.setup.learned_level = run.curve[best_fixed_level(run.curve, run.setup.allowed_slowdown)].level;
     }},
    {"1 h, lowest level as the learned one",
     [](Run& run) {
         run.job.parts[0].work = hour;
         run.setup.learned_level = run.curve.back().level;
     }},
    {"Nothing to gain", remove_the_gain},
    {"Marked phases of 1 h", [](Run& run) { alternate_phases(run, hour, true); }},
    {"Marked phases of 15 min", [](Run& run) { alternate_phases(run, hour / 4, true); }},
    {"Unmarked phases of 1 h", [](Run& run) { alternate_phases(run, hour, false); }},
    {"Unmarked phases of 15 min", [](Run& run) { alternate_phases(run, hour / 4, false); }},
    {"Hidden rise of full speed", hide_a_rise},
    {"Speed drifts up by 20%", [](Run& run) { drift(run, 0.2); }},
    {"Speed drifts down by 20%", [](Run& run) { drift(run, -0.2); }},
    {"Noise of 0.5%", [](Run& run) { run.job.noise = 0.005; }},
    {"Noise of 10%", [](Run& run) { run.job.noise = 0.1; }},
    {"Noise of 3% in power too", [](Run& run) { run.job.power_noise = 0.03; }},
    {"A mark every 5 min", [](Run& run) { run.job.work_between_marks = 300; }},
    {"A burst of marks every 45 s",
     [](Run& run) {
         run.job.work_between_marks = 45;
         run.job.marks_in_bursts = true;
     }},
    {"A stall every 30 min", add_stalls},
    {"Marks stop after 2 h", [](Run& run) { run.job.parts = {{run.curve, 2 * hour}, {run.other, 2 * hour, 0}}; }},
});

// How an estimate compares with the truth, as a share of the job's time or energy at full speed.
struct Honesty {
    double error = 0;
    double covered = 0;

    void add(double estimate, double variance, double truth, double whole) {
        error += (estimate - truth) / whole;
        covered += std::abs(estimate - truth) <= 1.96 * std::sqrt(variance) + 1e-9 * whole ? 1 : 0;
    }
};

struct Totals {
    double runs = 0;
    double best = 0;
    double saved = 0;
    double device_saved = 0;
    double lowered = 0;
    double over_bound = 0;
    double ever_over_bound = 0;
    double worst_slowdown = 0;
    Honesty seconds;
    Honesty joules;

    void add(const Run& run, const JobOutcome& outcome, double rest_watts) {
        const double bound = run.setup.allowed_slowdown;
        ++runs;
        best += best_saving(run.job, bound);
        saved += outcome.saved();
        device_saved += 1 - (outcome.joules - rest_watts * outcome.seconds) /
                                (outcome.full_speed_joules - rest_watts * outcome.work);
        lowered += outcome.lowered_share();
        over_bound += outcome.slowdown() > bound ? 1 : 0;
        ever_over_bound += outcome.worst_slowdown > bound ? 1 : 0;
        worst_slowdown = std::max(worst_slowdown, outcome.worst_slowdown);
        const TunedEstimate& estimate = outcome.estimate;
        seconds.add(estimate.added_seconds, estimate.added_seconds_variance, outcome.seconds - outcome.work,
                    outcome.work);
        joules.add(estimate.saved_joules, estimate.saved_joules_variance, outcome.full_speed_joules - outcome.joules,
                   outcome.full_speed_joules);
    }

    [[nodiscard]] double percent(double sum) const { return 100 * sum / runs; }

    [[nodiscard]] std::string cells() const {
        return fmt::format("{:.2f}% | {:.2f}% | {} | {:.1f}% | {:.1f}% | {:.1f}%", percent(best), percent(saved),
                           best > 0 ? fmt::format("{:.0f}%", 100 * saved / best) : "none", percent(over_bound),
                           percent(ever_over_bound), 100 * worst_slowdown);
    }
};

constexpr const char* common_titles = "`best` | `saved` | Share of the best | `over_bound` | Ever over | Worst";

struct Plan {
    std::vector<Workload> workloads;
    std::string_view only;
    std::uint64_t first_seed = 0;
};

const Curve& other_curve(const std::vector<Workload>& workloads, std::size_t index, SeededNoise& noise) {
    std::vector<const Curve*> alike;
    for (const Workload& each : workloads) {
        const bool fits = std::ranges::equal(each.curve, workloads[index].curve, {}, &Setting::level, &Setting::level);
        if (fits && each.device == workloads[index].device && &each != &workloads[index]) alike.push_back(&each.curve);
    }
    if (alike.empty()) return workloads[index].curve;
    return *alike[static_cast<std::size_t>(noise.uniform() * static_cast<double>(alike.size()))];
}

struct Results {
    Totals all;
    std::map<std::string, Totals> of_device;
};

Results replay(const Plan& plan, const Scenario& scenario, double bound) {
    Results results;
    for (std::size_t i = 0; i < plan.workloads.size(); ++i) {
        const Workload& workload = plan.workloads[i];
        for (std::uint64_t each = 0; each < seeds_of_a_curve; ++each) {
            const std::uint64_t seed = ((plan.first_seed + each) << 32) + i;
            SeededNoise noise{~seed};
            const Curve& other = other_curve(plan.workloads, i, noise);
            Run run{workload.curve,
                    other,
                    noise,
                    {bound, levels_of(workload.curve), workload.is_clock, {}},
                    {.parts = {{workload.curve, job_work}}}};
            scenario.change(run);
            const JobOutcome outcome = JobReplay{run.job, seed}.run(run.setup);
            results.all.add(run, outcome, workload.rest_watts);
            results.of_device[workload.device].add(run, outcome, workload.rest_watts);
        }
    }
    return results;
}

void print_devices(const Plan& plan, double bound) {
    fmt::print(
        "| Device, at {:.0f}% | Runs | {} | Saved on the device alone |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|\n",
        100 * bound, common_titles);
    const auto print = [](std::string_view name, const Totals& totals) {
        fmt::print("| {} | {} | {} | {:.2f}% |\n", name, totals.runs, totals.cells(),
                   totals.percent(totals.device_saved));
    };
    const Results results = replay(plan, scenarios[0], bound);
    print("All", results.all);
    for (const auto& [device, totals] : results.of_device) print(device, totals);
    fmt::print("\n");
}

void print_scenarios(const Plan& plan, double bound) {
    fmt::print(
        "| Job, at {:.0f}% | {} | Lowered | Time: bias, coverage | Energy: bias, coverage |\n"
        "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|\n",
        100 * bound, common_titles);
    for (const Scenario& scenario : scenarios) {
        const Totals all = replay(plan, scenario, bound).all;
        fmt::print("| {} | {} | {:.0f}% | {:+.2f}, {:.0f}% | {:+.2f}, {:.0f}% |\n", scenario.name, all.cells(),
                   all.percent(all.lowered), all.percent(all.seconds.error), all.percent(all.seconds.covered),
                   all.percent(all.joules.error), all.percent(all.joules.covered));
    }
    fmt::print("\n");
}

void print_ceiling_row(const Plan& plan, const std::string& device, double bound) {
    std::vector<double> savings;
    double device_saved = 0;
    double worst_time = 0;
    for (const Workload& workload : plan.workloads) {
        if (workload.device != device) continue;
        const auto is_allowed = [&](const Setting& setting) { return setting.level >= ceiling_level(bound); };
        const auto level = static_cast<std::size_t>(std::ranges::count_if(workload.curve, is_allowed) - 1);
        savings.push_back(100 * saving_at(workload.curve, level));
        device_saved += 100 * saving_at(workload.curve, level, workload.rest_watts);
        worst_time = std::max(worst_time, workload.curve[level].relative_time);
    }
    const auto [least, most] = std::ranges::minmax(savings);
    fmt::print("| {} | {} | {:.0f}% | {:.1f}% to {:.1f}% | {:.1f}% | {:.1f}% |\n", device, savings.size(), 100 * bound,
               least, most, device_saved / static_cast<double>(savings.size()), 100 * (worst_time - 1));
}

void print_ceilings(const Plan& plan) {
    std::vector<std::string> devices;
    for (const Workload& workload : plan.workloads) {
        if (workload.is_clock) add_once(devices, workload.device);
    }
    fmt::print(
        "| Ceiling on | Curves | Bound | Saved | Mean on the device alone | Worst slowdown "
        "|\n|---|--:|--:|--:|--:|--:|\n");
    for (const std::string& device : devices) {
        for (const double bound : {0.02, 0.05, 0.10, 0.20}) print_ceiling_row(plan, device, bound);
    }
}

Result<Plan> plan_of(std::span<char*> arguments) {
    Plan plan;
    for (std::size_t i = 1; i < arguments.size(); ++i) {
        const std::string_view word = arguments[i];
        const std::string_view value = i + 1 < arguments.size() ? arguments[i + 1] : "";
        const auto seed = parse_integer<std::uint32_t>(value);
        if (word == "--only" && (value == "devices" || value == "scenarios" || value == "ceiling")) {
            plan.only = arguments[++i];
        } else if (word == "--seed" && seed) {
            plan.first_seed = *seed;
            ++i;
        } else if (plan.workloads.empty() && word == "--model") {
            plan.workloads = model_curves();
        } else if (plan.workloads.empty() && !word.starts_with("--")) {
            auto workloads = read_curves(std::string{word});
            if (!workloads) return fail(workloads.error());
            plan.workloads = std::move(*workloads);
        } else {
            return fail(usage);
        }
    }
    return plan.workloads.empty() ? Result<Plan>{fail(usage)} : plan;
}

void print_tables(const Plan& plan) {
    const auto is_wanted = [&](std::string_view table) { return plan.only.empty() || plan.only == table; };
    for (const double bound : bounds) {
        if (is_wanted("devices")) print_devices(plan, bound);
    }
    for (const double bound : bounds) {
        if (is_wanted("scenarios")) print_scenarios(plan, bound);
    }
    if (is_wanted("ceiling")) print_ceilings(plan);
}

}  // namespace
}  // namespace sjoule

int main(int count, char** arguments) {
    const auto done = sjoule::plan_of({arguments, static_cast<std::size_t>(count)}).map(sjoule::print_tables);
    if (!done) fmt::print(stderr, "{}\n", done.error().message);
    return done ? 0 : 1;
}
