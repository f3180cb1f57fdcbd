#include "programs/spank/node_hooks.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>

#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "core/system/local_socket.hpp"
#include "link/hooks/hook_codec.hpp"
#include "link/hooks/hook_notes.hpp"
#include "link/hooks/job_variables.hpp"
#include "programs/spank/inheritance.hpp"
#include "programs/spank/report_process.hpp"
#include "programs/spank/restore_process.hpp"

namespace sjoule::spank {
namespace {

using Kind = HookEvent::Kind;

// As in slurm.h, which a SPANK plugin need not include.
constexpr std::uint32_t interactive_step = 0xfffffffa;
constexpr std::uint32_t batch_step = 0xfffffffb;
constexpr std::uint32_t extern_step = 0xfffffffc;
constexpr std::uint32_t no_value = 0xfffffffe;

constexpr Duration longest_wait_for_gpus = 5s;

constexpr const char* restart_count_variable = "SLURM_RESTART_COUNT";

std::optional<JobId> array_task_of(spank_t spank) {
    const auto array = item<std::uint32_t>(spank, S_JOB_ARRAY_ID).value_or(0);
    const auto task = item<std::uint32_t>(spank, S_JOB_ARRAY_TASK_ID).value_or(no_value);
    if (array == 0 || task >= no_value) return std::nullopt;
    return JobId{array, JobId::Kind::array_task, task};
}

std::string step_name(spank_t spank) {
    const auto id = item<std::uint32_t>(spank, S_JOB_STEPID).value_or(no_value);
    if (id == interactive_step) return "interactive";
    if (id == batch_step) return "batch";
    return id == extern_step ? "extern" : std::to_string(id);
}

HookEvent event_of(spank_t spank, Kind kind, const Options& options) {
    HookEvent event;
    event.kind = kind;
    event.at = mono_now();
    event.job.raw_id = item<std::uint32_t>(spank, S_JOB_ID).value_or(0);
    event.job.uid = item<uid_t>(spank, S_JOB_UID);
    event.interval_seconds = options.interval_seconds;
    event.slowdown_basis_points = options.slowdown_basis_points;
    event.slurm_conf = environment("SLURM_CONF").value_or("");
    if (kind != Kind::prolog && kind != Kind::epilog) event.step = step_name(spank);
    return event;
}

// An agent that is dead or stalled is no business of the job's, so failure is silent here.
// The report and the hub name the node as missing, and the next agent reads the note.
Descriptor tell(const HookEvent& event, const Options& options) {
    auto sent = send_local(options.run_dir + hook_socket_name, encode_hook_event(event));
    if (!sent) add_hook_note(options.run_dir, event, event.contained_stepd_pid.value_or(getpid()));
    return sent ? std::move(*sent) : Descriptor{};
}

// By its numbers, so that no file can pass for another. Empty for what is no GPU.
std::string gpu_device_name(dev_t device) {
    constexpr unsigned nvidia_major = 195;
    constexpr unsigned first_nvidia_control_minor = 254;
    constexpr unsigned drm_major = 226;
    constexpr unsigned first_render_minor = 128;
    const std::string number = std::to_string(minor(device));
    if (major(device) == nvidia_major && minor(device) < first_nvidia_control_minor) return "nvidia" + number;
    if (major(device) == drm_major) return (minor(device) < first_render_minor ? "card" : "renderD") + number;
    return {};
}

// The GPUs' device files that this process's cgroup denies to it. Neither version of cgroups lists them, but both
// answer access() with EPERM, and that call never reaches the driver.
std::string denied_gpu_devices() {
    const std::string sysroot = environment("SJOULE_SYSROOT").value_or("");
    std::string denied;
    for (const std::string& folder : {sysroot + "/dev/", sysroot + "/dev/dri/"}) {
        for (const std::string& file : list_folder(folder)) {
            if (!file.starts_with("nvidia") && !file.starts_with("card") && !file.starts_with("renderD")) continue;
            const std::string path = folder + file;
            struct stat status{};
            if (lstat(path.c_str(), &status) != 0 || !S_ISCHR(status.st_mode)) continue;
            const std::string name = gpu_device_name(status.st_rdev);
            if (name.empty() || access(path.c_str(), R_OK | W_OK) == 0 || errno != EPERM) continue;
            (denied += denied.empty() ? "" : ",") += name;
        }
    }
    return denied;
}

// A step that was given no name inherits the job's. Slurm then calls it by its program's file, which is not kept.
void read_names(spank_t spank, HookEvent& event) {
    if (event.step == "extern") return;
    const std::string name = job_variable(spank, "SLURM_JOB_NAME");
    const bool is_numbered = is_numbered_step(event.step);
    const auto job_name = is_numbered ? find_job_variable(spank, job_name_variable) : std::nullopt;
    event.job.name = job_name.value_or(name);
    const bool is_named = job_name ? name != *job_name : name.find('/') == std::string::npos;
    if (is_numbered && is_named) event.step_name = name;
}

void read_obstacles_to_slowing(spank_t spank, HookEvent& event) {
    const auto has = [&](const char* name) { return !job_variable(spank, name).empty(); };
    // A batch step can only have inherited srun's variables from another job.
    const bool is_numbered = is_numbered_step(event.step);
    event.sets_frequency =
        has("SLURM_CPU_FREQ_REQ") || has("SLURM_GPU_FREQ") || (is_numbered && has(sets_frequency_variable));
    event.has_step_time_limit = is_numbered && has(step_time_limit_variable);
}

}  // namespace

bool is_batch_step(spank_t spank) { return item<std::uint32_t>(spank, S_JOB_STEPID) == batch_step; }

void announce_job_edge(spank_t spank, Kind kind, const Options& options) {
    HookEvent event = event_of(spank, kind, options);
    read_job_variables([](const char* name) { return environment(name).value_or(""); }, event);
    // Mostly no answer is waited for, so an agent that is dying may take the connection and never read it.
    add_hook_note(options.run_dir, event, getpid());
    const auto agent = send_local(options.run_dir + hook_socket_name, encode_hook_event(event));
    // The site's Epilog comes next, and may reset the job's GPUs. The agent answers once it holds none open.
    if (agent && kind == Kind::epilog && !event.gpus.empty())
        static_cast<void>(receive_frame(*agent, event.at + longest_wait_for_gpus));
    if (kind == Kind::epilog) restore_controls(options, event.job.raw_id, false);
}

// S_SLURM_RESTART_COUNT is always 0 in Slurm 22.05, so the count has to come from this variable. Slurm sets it only if
// it is over 0, which leaves the count of a requeued parent job in place.
void StepHooks::hide_inherited_restart_count(spank_t spank) {
    inherited_restart_count_ = find_job_variable(spank, restart_count_variable);
    if (inherited_restart_count_) spank_unsetenv(spank, restart_count_variable);
}

void StepHooks::restore_inherited_restart_count(spank_t spank) const {
    constexpr int overwrite = 0;
    if (inherited_restart_count_)
        spank_setenv(spank, restart_count_variable, inherited_restart_count_->c_str(), overwrite);
}

void StepHooks::note_working_folder() const {
    if (folder_) folder_->note();
}

HookEvent StepHooks::step_event(spank_t spank, Kind kind, const Options& options) const {
    HookEvent event = event_of(spank, kind, options);
    if (children_->parent_pid() != getpid()) event.contained_stepd_pid = children_->parent_pid();
    return event;
}

void StepHooks::tell_and_wait(const HookEvent& event, const Options& options, Duration longest) {
    const MonoTime began = mono_now();
    Descriptor agent = tell(event, options);
    if (!agent) return;
    const auto reply = receive_frame(agent, began + std::min(longest, wait_left_)).and_then(decode_hook_reply);
    wait_left_ -= std::min(wait_left_, mono_now() - began);
    if (reply) {
        from_agent_ = *reply;
        return;
    }
    add_hook_note(options.run_dir, event, event.contained_stepd_pid.value_or(getpid()));
    if (event.step != "extern" || event.kind != Kind::step_start) return;
    if (event.contained_stepd_pid) {
        // The connection ends with this clone, so a late answer cannot be read.
        from_agent_.awaits_extern_end = true;
    } else {
        late_reply_ = std::move(agent);
    }
}

void StepHooks::prepare(spank_t spank, const Options& options) {
    children_.emplace();
    if (is_batch_step(spank) && !options.report_formats.empty()) folder_.emplace();
    if (options.counters.value_or("").empty() || step_name(spank) == "extern") return;
    if (job_variable(spank, no_helper_variable).empty()) counters_.emplace();
}

void StepHooks::count_task(spank_t spank, const Options& options) {
    if (!counters_) return;
    if (item<int>(spank, S_TASK_ID) == 0) {
        const auto cores = parse_index_list(text_item(spank, S_JOB_ALLOC_CORES)).value_or(std::vector<int>{});
        counters_->start_helper(
            {options.program, *options.counters, std::to_string(item<std::uint32_t>(spank, S_JOB_ID).value_or(0)),
             std::max(static_cast<int>(cores.size()), 1), job_variable(spank, "LD_LIBRARY_PATH", 32768),
             job_variable(spank, "HOME"), !is_numbered_step(step_name(spank))});
    }
    counters_->count_this_task();
}

// Tasks are held until every one has been through this hook, so the first is sure to be there.
void StepHooks::task_forked(spank_t spank, const Options& options) {
    if (start_ || !children_) return;
    if (counters_) counters_->leave_helpers_end();
    children_->restart();
    HookEvent event = step_event(spank, Kind::step_start, options);
    start_ = event.at;
    event.job_cores = text_item(spank, S_JOB_ALLOC_CORES);
    event.step_cores = text_item(spank, S_STEP_ALLOC_CORES);
    if (const auto mib = item<std::uint64_t>(spank, S_JOB_ALLOC_MEM); mib && *mib < no_value) {
        event.job_memory_mib = static_cast<std::int64_t>(*mib);
    }
    if (const auto pid = item<pid_t>(spank, S_TASK_PID); pid && *pid > 0) event.task_pid = pid;
    read_names(spank, event);
    read_obstacles_to_slowing(spank, event);
    event.job.tag = options.tag;
    if (const auto nodes = item<std::uint32_t>(spank, S_JOB_NNODES); nodes && event.step == "extern")
        event.node_count = static_cast<int>(*nodes);
    // A numbered step may be confined to only some of the job's GPUs.
    if (!is_numbered_step(event.step)) event.denied_devices = denied_gpu_devices();
    event.step_gpus = job_variable(spank, "SLURM_STEP_GPUS");
    event.gpus_on_node = parse_integer<std::uint8_t>(job_variable(spank, "SLURM_GPUS_ON_NODE"));
    event.shards = parse_integer<int>(job_variable(spank, "SLURM_SHARDS_ON_NODE"));
    if (event.step == "batch") event.job.alias = array_task_of(spank);
    tell_and_wait(event, options, wait_left_ / 2);
}

// The step's cgroup is still there in this hook and gone by the next, so the last one waits.
void StepHooks::task_exited(spank_t spank, const Options& options) {
    if (!start_) return;
    ended_ = ++tasks_exited_ >= item<std::uint32_t>(spank, S_JOB_LOCAL_TASK_COUNT).value_or(1);
    std::string counted;
    if (ended_ && counters_) {
        const bool has_time = may_wait_for_report(mono_now(), *start_, from_agent_.limit_anchor);
        counted = counters_->finish(tasks_exited_, has_time ? longest_wait_for_report : 100ms);
    }
    HookEvent event = step_event(spank, ended_ ? Kind::step_end : Kind::task_exit, options);
    event.counters = std::move(counted);
    event.wait_status = item<int>(spank, S_TASK_EXIT_STATUS);
    event.reaped = children_->read();
    if (event.step == "batch") {
        // slurmstepd puts the count in its own copy of the environment only when the task has exited.
        restart_count_ = parse_integer<std::uint16_t>(job_variable(spank, restart_count_variable)).value_or(0);
        event.job.restart_count = restart_count_;
    }
    if (ended_) {
        tell_and_wait(event, options, wait_left_);
    } else {
        tell(event, options);
    }
}

ReportRequest StepHooks::report_request(spank_t spank) const {
    ReportRequest request;
    request.raw_id = item<std::uint32_t>(spank, S_JOB_ID).value_or(0);
    request.components =
        components_of(request.raw_id, [&](const std::string& name) { return job_variable(spank, name); });
    request.restart_count = from_agent_.restart_count ? from_agent_.restart_count : restart_count_;
    if (folder_) request.folder = folder_->path();
    if (const auto task = array_task_of(spank)) request.array = task->number;
    if (may_wait_for_report(mono_now(), *start_, from_agent_.limit_anchor)) request.wait = longest_wait_for_report;
    request.may_wait_long = may_wait_for_report(mono_now(), *start_, from_agent_.limit_anchor,
                                                longest_wait_for_report + longest_wait_in_pid_namespace);
    const auto uid = item<uid_t>(spank, S_JOB_UID);
    const auto gid = item<gid_t>(spank, S_JOB_GID);
    if (!uid || !gid) return request;
    request.owner = {*uid, *gid, {}};
    gid_t* groups = nullptr;
    int count = 0;
    if (spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &groups, &count) == ESPANK_SUCCESS && groups != nullptr) {
        request.owner->groups.assign(groups, groups + count);
    }
    return request;
}

void StepHooks::end_extern_step(spank_t spank, const Options& options) {
    if (late_reply_)
        from_agent_ = receive_frame(late_reply_, mono_now() + 20ms).and_then(decode_hook_reply).value_or(from_agent_);
    // In Slurm 25.05 another thread may have taken on the user's rights for a moment, and the agent hears only root.
    for (int tries = 0; geteuid() != 0 && tries < 100; ++tries) poll(nullptr, 0, 5);
    const HookEvent event = event_of(spank, Kind::step_end, options);
    const Descriptor agent = tell(event, options);
    if (agent && from_agent_.awaits_extern_end)
        static_cast<void>(receive_frame(agent, event.at + longest_wait_for_gpus));
    restore_controls(options, event.job.raw_id, true);
}

void StepHooks::exit(spank_t spank, const Options& options) {
    // With no task forked, our standard error may still be slurmd's log and not the job's file.
    if (!start_) return;
    if (step_name(spank) == "extern") {
        end_extern_step(spank, options);
    } else if (!ended_) {
        tell(event_of(spank, Kind::step_end, options), options);
    }
    if (options.report_formats.empty() || !is_batch_step(spank)) return;
    if (const ReportRequest request = report_request(spank); request.owner) run_report(options, request);
}

}  // namespace sjoule::spank
