#include "site/plan/made_up_year.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>
#include <numeric>
#include <random>

namespace sjoule::test {
namespace {

constexpr std::int64_t made_up_hour = 3600;
constexpr std::int64_t made_up_day = 86400;
// Jobs run before the year and after it, as they do around a real dump.
constexpr std::int64_t made_up_margin = 14 * made_up_day;

// The standard's distributions differ between libraries.
class Chance {
public:
    explicit Chance(std::uint64_t seed) : random_{seed} {}

    double between(double low, double high) {
        return low + (high - low) * static_cast<double>(random_() >> 11U) * 0x1p-53;
    }
    bool of(double share) { return between(0, 1) < share; }
    int below(int count) { return static_cast<int>(between(0, count)); }

private:
    std::mt19937_64 random_;
};

double wave(std::int64_t time, std::int64_t length) {
    return std::sin(2 * std::numbers::pi * static_cast<double>(time) / static_cast<double>(length));
}

std::int64_t part_of(std::int64_t seconds, double share) { return std::llround(static_cast<double>(seconds) * share); }

MadeUpJob cpu_script(const MadeUpSite& site, int number, Chance& chance) {
    MadeUpJob job;
    job.cpus = site.whole_nodes ? cores_of_a_cpu_node : 8 << chance.below(4);
    job.busy_cpus = job.cpus * chance.between(0.85, 0.99);
    if (number % 6 == 0) {
        job.waste = Planted::too_many_cpus;
        job.busy_cpus = 0.97 * (chance.of(0.5) ? 1 : job.cpus >> 2);
    } else if (job.cpus == cores_of_a_cpu_node && chance.of(0.4)) {
        job.nodes = 2 + chance.below(2);
    }
    return job;
}

MadeUpJob gpu_script(const MadeUpSite& site, int number, Chance& chance) {
    MadeUpJob job;
    job.gpus = site.whole_nodes ? gpus_of_a_gpu_node : 1 << chance.below(3);
    job.cpus = job.gpus * cores_of_a_gpu_node / gpus_of_a_gpu_node;
    job.busy_cpus = job.cpus * chance.between(0.2, 0.9);
    job.gpu_use = chance.between(0.7, 0.92);
    if (number % 12 == 0) job.waste = Planted::forgotten;
    if (number % 24 == 1) job.waste = Planted::needless_gpus;
    if (job.waste != Planted::nothing) job.gpu_use = 0;
    if (job.waste == Planted::forgotten) job.busy_cpus = 0.01 * job.cpus;
    return job;
}

// A script's next run. Now and then it has a bug, and its owner tries a few times.
void add_run(std::vector<MadeUpJob>& jobs, MadeUpJob job, Chance& chance) {
    job.working_seconds = job.seconds = part_of(job.usual_seconds, chance.between(0.6, 1.4));
    for (int tries = chance.of(0.07) ? 1 + chance.below(5) : 0; tries > 0; --tries) {
        MadeUpJob& failed = jobs.emplace_back(job);
        failed.waste = Planted::bug;
        failed.working_seconds = failed.seconds = part_of(job.seconds, chance.between(0.1, 0.9));
        job.submit += part_of(failed.seconds, chance.between(1.05, 1.5));
    }
    if (job.waste == Planted::nothing && chance.of(0.005)) {
        job.waste = Planted::broken_node;
    } else if (job.waste == Planted::nothing && job.gpus > 0 && chance.of(0.015)) {
        job.waste = Planted::hang;
        job.seconds = job.limit_seconds;
    }
    jobs.push_back(job);
}

void add_jobs(std::vector<MadeUpJob>& jobs, const MadeUpSite& site, bool has_gpus, Chance& chance) {
    const int nodes = has_gpus ? site.gpu_nodes : site.cpu_nodes;
    if (nodes == 0) return;
    std::vector<MadeUpJob> scripts;
    double node_seconds = 0;
    for (int number = 0; number < 120 + 4 * nodes; ++number) {
        MadeUpJob& job = scripts.emplace_back((has_gpus ? gpu_script : cpu_script)(site, number, chance));
        job.script = 2 * number + (has_gpus ? 1 : 0);
        job.usual_seconds = part_of(made_up_hour, site.usual_hours * std::exp(chance.between(-2, 1)));
        job.limit_seconds = (3 * job.usual_seconds / made_up_hour + 1) * made_up_hour;
        job.power_cut = chance.between(0.08, 0.18);
        node_seconds += static_cast<double>(job.usual_seconds * job.nodes * job.cpus) /
                        (has_gpus ? cores_of_a_gpu_node : cores_of_a_cpu_node);
    }
    // The failed runs add about a tenth.
    const double mean_gap = 1.11 * node_seconds / static_cast<double>(scripts.size()) / (nodes * site.load);
    for (double time = -made_up_margin; time < made_up_year_seconds + made_up_margin;) {
        const std::int64_t now = std::llround(time);
        const double swing = (1 - site.load) * (wave(now, 7 * made_up_day) / 2 + wave(now, made_up_year_seconds) / 5);
        time -= std::log(chance.between(1e-9, 1)) * mean_gap / (1 + 0.3 * wave(now, made_up_day) + swing);
        MadeUpJob job = scripts[static_cast<std::size_t>(chance.below(static_cast<int>(scripts.size())))];
        job.submit = now;
        add_run(jobs, job, chance);
    }
}

std::string_view made_up_state(Planted waste) {
    if (waste == Planted::bug) return "FAILED";
    if (waste == Planted::broken_node) return "NODE_FAIL";
    return waste == Planted::hang ? "TIMEOUT" : "COMPLETED";
}

std::string made_up_rows(const MadeUpSite& site, const MadeUpJob& job, const MadeUpRun& run, std::int64_t id) {
    const std::int64_t zero = to_unix_seconds(made_up_new_year);
    const bool has_gpus = job.gpus > 0;
    const std::string hosts = fmt::format(fmt::runtime(job.nodes > 1 ? "{}[{:04}]" : "{}{:04}"), has_gpus ? "g" : "c",
                                          fmt::join(run.nodes, ","));
    const std::string tres = fmt::format("cpu={},{}mem={}G,node={}", job.nodes * job.cpus,
                                         has_gpus ? fmt::format("gres/gpu:a100={0},gres/gpu={0},", job.gpus) : "",
                                         2 * job.nodes * job.cpus, job.nodes);
    const std::int64_t cpu = part_of(job.working_seconds, job.nodes * job.busy_cpus);
    const std::int64_t joules = part_of(job.seconds, job.nodes * idle_watts_of(site, job.cpus, job.gpus)) +
                                part_of(job.working_seconds, work_watts_of(site, job));
    const std::string shared =
        fmt::format("{}|{}|{}|{}|{}|{}|{}-{:02}:{:02}:{:02}|{}", made_up_state(job.waste), zero + run.start,
                    zero + run.start + job.seconds, job.seconds, hosts, tres, cpu / 86400, cpu / 3600 % 24,
                    cpu / 60 % 60, cpu % 60, site.whole_nodes ? joules : 0);
    // Slurm keeps the highest use that it saw, which is above the mean.
    const double peak = std::min(1.08 * job.gpu_use, 1.0) * 100 * job.gpus;
    return fmt::format(
        "{0}|run{1}|user{2}|project{3}|{4}|{5}|{6}|{7}||\n{0}.{8}|{8}||project{3}||{5}||{7}|{9}|{10}\n", id, job.script,
        job.script / 6, job.script / 30, has_gpus ? "gpu" : "main", zero + job.submit, job.limit_seconds / 60, shared,
        job.nodes > 1 ? "0" : "batch", job.nodes > 1 ? job.nodes * job.cpus : 1,
        has_gpus ? fmt::format("gres/gpumem={}G,gres/gpuutil={:.0f},mem=4G", peak > 0 ? 20 : 0, peak) : "mem=4G");
}

// Whoever watches ends a job an hour after its GPUs fell idle, and needless GPUs are left to others.
void free_idle_gpus(MadeUpJob& job, const MadeUpSite& site) {
    if (job.waste == Planted::forgotten) job.working_seconds = job.seconds = std::min(job.seconds, made_up_hour);
    if (job.waste == Planted::hang) job.seconds = std::min(job.seconds, job.working_seconds + made_up_hour);
    if (job.waste != Planted::needless_gpus) return;
    job.gpus = 0;
    if (site.whole_nodes) job.cpus = cores_of_a_cpu_node;
}

// After 7 minutes it runs 4% slower.
void slow_down(MadeUpJob& job, const MadeUpSite& site) {
    constexpr std::int64_t learning_seconds = 420;
    const bool has_a_device = job.gpus > 0 || job.cpus >= cores_of_a_cpu_node / 2;
    const double work = work_watts_of(site, job);
    const double idle = job.nodes * idle_watts_of(site, job.cpus, job.gpus);
    const bool gains = 1.04 * (idle + work * (1 - job.power_cut)) < idle + work;
    if (!has_a_device || !gains || job.working_seconds <= learning_seconds) return;
    const std::int64_t added = part_of(job.working_seconds - learning_seconds, 0.04);
    job.power_cut *= 1 - static_cast<double>(learning_seconds) / static_cast<double>(job.working_seconds);
    job.seconds += added;
    job.working_seconds += added;
    job.is_slowed = true;
}

// It takes the cleanest hour of the next day for its script's usual run, and is blind to the queue.
void wait_for_clean_hour(MadeUpJob& job, const std::vector<double>& grid) {
    const std::int64_t first = job.submit / made_up_hour;
    const std::int64_t hours = job.usual_seconds / made_up_hour + 1;
    if (first < 0 || first + 24 + hours > std::ssize(grid)) return;
    const auto sum_from = [&](std::int64_t hour) {
        return std::accumulate(grid.begin() + hour, grid.begin() + hour + hours, 0.0);
    };
    std::int64_t best = first;
    for (std::int64_t hour = first; hour < first + 24; ++hour) best = sum_from(hour) < sum_from(best) ? hour : best;
    job.submit = std::max(job.submit, best * made_up_hour);
}

}  // namespace

std::vector<MadeUpSite> made_up_sites() {
    return {{"quiet", 24, 4, 0.35, false, 1.2, 1.1},     {"busy", 24, 4, 0.7, false, 1, 1},
            {"full", 24, 4, 0.97, false, 1.1, 1.2},      {"GPU-heavy", 6, 20, 0.55, false, 1.1, 0.9},
            {"whole nodes", 28, 8, 0.6, true, 1.3, 1.4}, {"frugal hardware", 24, 4, 0.5, false, 0.75, 0.8}};
}

MadeUpYear::MadeUpYear(MadeUpSite site, std::uint64_t seed) : site_{std::move(site)}, seed_{seed} {
    Chance chance{seed};
    add_jobs(jobs_, site_, false, chance);
    add_jobs(jobs_, site_, true, chance);
    std::stable_sort(jobs_.begin(), jobs_.end(), [](auto& a, auto& b) { return a.submit < b.submit; });
    // The sun makes a daily wave, and the wind drifts over days.
    double wind = 0;
    for (std::int64_t time = 0; time < made_up_year_seconds; time += made_up_hour) {
        wind = 0.98 * wind + chance.between(-25, 25);
        grid_.push_back(std::max(300 + 80 * wave(time + 6 * made_up_hour, made_up_day) + wind, 20.0));
    }
}

std::int64_t MadeUpYear::write_dump(const std::function<void(std::string_view)>& write, int first_day, int days) const {
    write(
        "JobID|JobName|User|Account|Partition|Submit|TimelimitRaw|State|Start|End|ElapsedRaw|NodeList|AllocTRES|"
        "TotalCPU|ConsumedEnergyRaw|NTasks|TRESUsageInTot\n");
    const std::vector<MadeUpRun> runs = run_made_up_jobs(site_, jobs_, {}, false).runs;
    std::int64_t written = 0;
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
        if (runs[i].start + jobs_[i].seconds < first_day * made_up_day ||
            jobs_[i].submit >= (first_day + days) * made_up_day)
            continue;
        write(made_up_rows(site_, jobs_[i], runs[i], 1000 + static_cast<std::int64_t>(i)));
        ++written;
    }
    return written;
}

IntensitySlots MadeUpYear::intensities() const {
    IntensitySlots slots;
    slots.reserve(grid_.size());
    for (const double intensity : grid_) {
        const WallTime from = made_up_new_year + std::chrono::hours{std::ssize(slots)};
        slots.push_back({from, from + 1h, intensity});
    }
    return slots;
}

MadeUpTruth MadeUpYear::truth() const {
    std::vector<MadeUpJob> jobs = jobs_;
    const MadeUpOutcome today = run_made_up_jobs(site_, jobs, {}, false);
    MadeUpTruth truth{.kwh = {{"carbon-delay", 0}}, .idle_kwh = today.idle_kwh, .all_kwh = today.kwh};
    const auto count_as = [&](const std::string& lever) {
        const double saved = today.kwh - run_made_up_jobs(site_, jobs, {}, true).kwh;
        truth.kwh[lever] = saved - std::exchange(truth.joint_kwh, saved);
    };
    count_as("power-down");
    std::erase_if(jobs, [](const MadeUpJob& job) { return job.waste == Planted::bug; });
    count_as("failed-jobs");
    for (MadeUpJob& job : jobs) free_idle_gpus(job, site_);
    count_as("idle-gpus");
    for (MadeUpJob& job : jobs) {
        if (job.waste == Planted::too_many_cpus && !site_.whole_nodes)
            job.cpus = static_cast<int>(std::ceil(job.busy_cpus));
    }
    count_as("over-sized-requests");
    Chance chance{~seed_};
    for (MadeUpJob& job : jobs) {
        if (chance.of(0.3)) slow_down(job, site_);
    }
    count_as("energy-save");
    truth.delay_grams = run_made_up_jobs(site_, jobs, grid_, false).grams;
    for (MadeUpJob& job : jobs) {
        if (chance.of(0.3)) wait_for_clean_hour(job, grid_);
    }
    truth.delay_grams -= run_made_up_jobs(site_, jobs, grid_, false).grams;
    return truth;
}

}  // namespace sjoule::test
