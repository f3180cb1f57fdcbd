// How long one of the hub's rounds takes to plan a queue of flexible jobs.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "carbon/planner/shifts.hpp"
#include "core/system/clock.hpp"
#include "core/system/guarded_main.hpp"

namespace sjoule {
namespace {

constexpr WallTime now = from_unix_seconds(1'769'817'600);
constexpr RawJobId job_count = 10'000;

IntensitySeries daily_wave(std::chrono::minutes slot) {
    IntensitySlots slots;
    for (WallTime from = now; from < now + 72h; from += slot) {
        slots.push_back({from, from + slot, 300 + 150 * std::cos(to_seconds(from - now) / 13751), true});
    }
    return IntensitySeries{std::move(slots)};
}

std::vector<SlurmJob> flexible_jobs(std::chrono::hours allowance) {
    std::mt19937 random{1};
    std::vector<SlurmJob> jobs(job_count);
    RawJobId id = 0;
    for (SlurmJob& job : jobs) {
        job.identity.raw_id = ++id;
        job.identity.restart_count = 0;
        job.identity.partition = "main";
        job.submit = now;
        job.state = JobState::pending;
        job.time_limit = std::chrono::minutes{10 + random() % 720};
        job.place.cpus = 1 << (random() % 8);
        job.place.begin = now + 3min;
        job.admin_comment = fmt::format("sjoule-carbon={}/{}", job.place.begin->time_since_epoch() / 1s,
                                        (now + allowance).time_since_epoch() / 1s);
    }
    return jobs;
}

int measure() {
    for (const auto& [slot, allowance] : {std::pair{30min, 24h}, {5min, 72h}}) {
        const std::vector<SlurmJob> jobs = flexible_jobs(allowance);
        const IntensitySeries forecast = daily_wave(slot);
        Queue queue;
        for (const SlurmJob& job : jobs) queue.push_back(&job);
        Shifter shifter{{{}, 30s, 6, 200}};
        shifter.learn({{"main", {.nodes = 1000, .cpus = 128'000}}}, queue);
        const MonoTime start = mono_now();
        const std::vector<Shift> shifts = shifter.decide(queue, {}, forecast, now);
        const Duration taken = mono_now() - start;
        const auto waiting = std::count_if(shifts.begin(), shifts.end(),
                                           [](const Shift& shift) { return shift.plan.state == PlanState::waiting; });
        fmt::print("{} jobs, {} min slots, {} h allowance: {:.0f} ms; {} wait\n", shifts.size(), slot.count(),
                   allowance.count(), to_seconds(taken) * 1000, waiting);
        if (shifts.size() != job_count || waiting == 0) return 1;
    }
    return 0;
}

}  // namespace
}  // namespace sjoule

int main() { return sjoule::guarded_main(sjoule::measure); }
