#include "measure/node/gpu_release.hpp"

#include <algorithm>
#include <set>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "measure/node/slurm_files.hpp"
#include "measure/sensors/nvml_driver.hpp"
#include "measure/sensors/processes.hpp"
#include "slurm/conf/node_conf.hpp"

namespace sjoule {
namespace {

// There is a moment with no process before each of the Epilog's scripts.
constexpr Duration epilog_quiet_time = 1s;
constexpr Duration between_looks_for_epilog = 250ms;
// An Epilog that hangs must not cost the other jobs their figures for ever.
constexpr Duration longest_epilog = 10min;
constexpr Duration longest_wait_for_last_reading = 1s;
constexpr Duration between_looks_while_closing = 10ms;

}  // namespace

bool site_has_epilog(const std::string& slurm_conf) {
    const std::string text = read_slurm_conf(slurm_conf);
    return text.empty() || !conf_value(text, "epilog").empty();
}

// Only slurmd's own children count, since a daemon that an Epilog starts keeps its environment. Only root's count,
// since a user can give any name and environment to a process.
bool site_epilog_is_running() {
    std::set<int> launchers;
    for (const ProcessStatus& process : descendants_of(0)) {
        if (process.name == "slurmd" || process.name == "slurmstepd") launchers.insert(process.pid);
        if (!launchers.contains(process.parent)) continue;
        const std::string folder = "/proc/" + std::to_string(process.pid);
        if (read_file(folder + "/status").value_or("").find("\nUid:\t0\t") == std::string::npos) continue;
        const std::string variables = read_file(folder + "/environ").value_or("");
        if (std::ranges::count(split(variables, '\0'), "SLURM_SCRIPT_CONTEXT=epilog_slurmd") > 0) return true;
    }
    return false;
}

void GpuRelease::expect_epilog(MonoTime now) {
    const auto& driver = sampler_.hardware().found.nvml;
    if (driver && driver->inventory().installed) epilog_ = {now, now, now};
}

bool GpuRelease::waits_for_epilog(MonoTime now) {
    if (!epilog_) return false;
    if (now >= epilog_->next_look) {
        epilog_->next_look = now + between_looks_for_epilog;
        if (epilog_is_running_()) epilog_->seen_at = now;
        if (now - epilog_->seen_at >= epilog_quiet_time || now - epilog_->expected_at >= longest_epilog) {
            epilog_.reset();
            return false;
        }
    }
    next_due_ = epilog_->next_look;
    return true;
}

bool GpuRelease::is_closing() const {
    const auto& driver = sampler_.hardware().found.nvml;
    return driver && sampler_.meters().gpu_use() != GpuUse::reading && (!driver->is_closed() || is_glancing_());
}

void GpuRelease::attend(MonoTime now) {
    next_due_ = MonoTime::max();
    const GpuDemand demand = node_.gpu_demand();
    GpuUse use = demand.since ? GpuUse::paused : GpuUse::resting;
    if (demand.has_started && !waits_for_epilog(now)) use = GpuUse::reading;

    MeterBank& meters = sampler_.meters();
    const auto& driver = sampler_.hardware().found.nvml;
    if (meters.gpu_use() == GpuUse::reading) closing_since_ = now;
    if (driver && use == GpuUse::reading) driver->allow(true);
    meters.set_gpu_use(use, demand.since.value_or(now), now);
    // With no meter of its own to answer, nothing else tells that NVML has found GPUs.
    if (driver && use == GpuUse::reading && driver->inventory().boards.empty() && driver->is_changing())
        next_due_ = now + between_looks_for_epilog;
    if (!is_closing()) return;
    // A glance does not wake the agent when it ends.
    if (is_glancing_()) next_due_ = std::min(next_due_, now + between_looks_for_epilog);
    meters.collect();
    if (!meters.awaits_nvml() || now - closing_since_ >= longest_wait_for_last_reading) driver->allow(false);
    if (now - closing_since_ < MeterBank::patience) next_due_ = std::min(next_due_, now + between_looks_while_closing);
}

}  // namespace sjoule
