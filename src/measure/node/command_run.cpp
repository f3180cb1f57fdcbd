#include "measure/node/command_run.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include "core/model/notes.hpp"
#include "core/model/text.hpp"
#include "core/system/child_process.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "core/system/identity.hpp"
#include "core/system/reaped.hpp"
#include "measure/counters/channel.hpp"
#include "measure/node/command_gpus.hpp"
#include "measure/node/command_marks.hpp"
#include "measure/node/descendants.hpp"
#include "measure/sensors/cpu.hpp"
#include "measure/sensors/discover.hpp"

namespace sjoule {
namespace {

constexpr const char* step_id = "0";
constexpr Duration meter_timeout = 500ms;

std::optional<int> usable_cpus() {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return std::nullopt;
    const auto in_job = parse_integer<int>(environment("SLURM_CPUS_ON_NODE").value_or(""));
    return std::min(CPU_COUNT(&allowed), in_job.value_or(CPU_SETSIZE));
}

void describe(NodeUsage& usage, const std::vector<std::string>& arguments, const Topology& topology) {
    usage.node = short_hostname();
    usage.saw_prolog = true;
    usage.cores = topology.cores();
    usage.identity.name = fmt::format("{}", fmt::join(arguments, " "));
    usage.identity.user = login_of(getuid()).value_or(std::to_string(getuid()));
    usage.identity.hostlist = usage.node;
    usage.identity.cpus = usable_cpus();
}

// A quick sbatch can come and go between two looks, so the command's own words count too.
bool mentions_slurm(std::string_view command) {
    return std::ranges::any_of(slurm_launchers,
                               [&](std::string_view name) { return command.find(name) != std::string_view::npos; });
}

void add_closing_notes(NodeUsage& usage, const Descendants& descendants) {
    if (descendants.saw_slurm || mentions_slurm(usage.identity.name) || environment("SLURM_JOB_ID")) {
        usage.notes.push_back(notes::slurm_work_unseen());
    }
    if (!descendants.pids.empty()) {
        usage.notes.push_back(notes::processes_left(descendants.pids.size()));
    }
}

// Before this process adopts orphans, so that the helper is not taken for one of the command's.
std::optional<CounterChannel> start_counting(const std::string& request) {
    if (request.empty()) return std::nullopt;
    // In a job that Slurm does not confine, LIKWID would count its neighbours.
    const int threads = read_topology("/sys/devices/system/cpu").threads_per_core;
    const int cores = environment("SLURM_JOB_ID") ? (usable_cpus().value_or(1) + threads - 1) / threads : 0;
    CounterChannel channel;
    channel.start_helper({"/proc/self/exe", request, "", cores, environment("LD_LIBRARY_PATH").value_or(""),
                          environment("HOME").value_or("")});
    channel.await_helper();
    return channel;
}

}  // namespace

CommandRun measure_command(const std::vector<std::string>& arguments, const Settings& settings,
                           const CommandOptions& options) {
    std::optional<CounterChannel> counters = start_counting(options.counters);
    ChildProcess child;
    CommandMarks marks;
    DiscoveryContext context = local_discovery_context(settings);
    // On a shared node, what a node meter reads of GPUs that are hidden from this job would pass for its work.
    const Topology& topology = context.topology;
    context.use_node_meters =
        !environment("SLURM_JOB_ID") || usable_cpus() >= topology.cores() * topology.threads_per_core;
    context.list_gpu_pids = true;
    Hardware hardware = find_hardware(context, machine_cpu_time("/proc/stat"));
    Sampler sampler{std::move(hardware), 1s, mono_now(), wall_now()};
    sampler.wait_for_slow_meters(mono_now() + 4 * meter_timeout);

    const ChildUsage tally;
    const MonoTime start = mono_now();
    JobRecorder& job = sampler.job(sampler.begin_job(start));
    job.holding().reserved = false;
    CommandGpus gpus{sampler, job, settings, options.claim_gpus};
    Descendants descendants{.saw_sigchld_ignored = child.inherits_ignored_sigchld()};
    job.begin_step(step_id, 1, make_descendants_probe(descendants), start);
    sampler.sample(start);

    CommandRun run;
    const auto count_it = [&] {
        if (counters) counters->count_this_task();
    };
    if (auto started = child.start(arguments, count_it); !started) run.start_error = started.error();
    std::optional<int> wait_status;
    while (!wait_status) {
        wait_status =
            child.wait_until(std::min(sampler.next_due(), marks.inbox().next_due()), marks.inbox().queue().get());
        marks.take(job, mono_now(), wait_status.has_value());
        const MonoTime now = mono_now();
        if (!wait_status && now < sampler.next_due()) continue;
        descendants.look();
        job.note_reaped(step_id, tally.read(), wait_status);
        // The series are kept in memory, so a long command's become as coarse as a job's.
        if (now - start > 1h) job.set_interval(settings.sampling.interval);
        if (wait_status) {
            job.end(now);
            sampler.sample(now);
            if (counters) job.note_counters(step_id, counters->finish(1, longest_wait_for_counters));
        } else {
            sampler.tick(now);
        }
        sampler.wait_for_slow_meters(now + meter_timeout);
        gpus.update({descendants.pids.begin(), descendants.pids.end()});
        sampler.settle(mono_now());
    }
    sampler.settle_without_waiting();

    describe(job.usage(), arguments, context.topology);
    job.usage().gpu_count = static_cast<int>(job.usage().gpus.size());
    add_closing_notes(job.usage(), descendants);
    run.measured = job.take_update();
    run.wait_status = *wait_status;
    return run;
}

}  // namespace sjoule
