#pragma once

#include "core/model/hook_event.hpp"
#include "core/system/reaped.hpp"
#include "measure/counters/channel.hpp"
#include "programs/spank/report_process.hpp"
#include "programs/spank/slurm_api.hpp"
#include "programs/spank/task_folder.hpp"
#include "settings/plugin_options.hpp"

namespace sjoule::spank {

bool is_batch_step(spank_t spank);

// In a prolog or epilog, each a process of its own. Only the epilog of a job with GPUs waits for the agent.
void announce_job_edge(spank_t spank, HookEvent::Kind kind, const Options& options);

// One step on one node, inside its slurmstepd. Under SlurmdParameters=contain_spank, task_forked() and task_exited()
// run in clones that share its memory, but neither its pid nor the descriptors that they open.
class StepHooks {
public:
    void hide_inherited_restart_count(spank_t spank);
    // Once the options are known. It always runs in slurmstepd itself.
    void prepare(spank_t spank, const Options& options);
    // These three run in each task's own process, which is the user's by now.
    void note_working_folder() const;
    void restore_inherited_restart_count(spank_t spank) const;
    void count_task(spank_t spank, const Options& options);
    void task_forked(spank_t spank, const Options& options);
    void task_exited(spank_t spank, const Options& options);
    void exit(spank_t spank, const Options& options);

private:
    [[nodiscard]] HookEvent step_event(spank_t spank, HookEvent::Kind kind, const Options& options) const;
    void end_extern_step(spank_t spank, const Options& options);
    void tell_and_wait(const HookEvent& event, const Options& options, Duration longest);
    [[nodiscard]] ReportRequest report_request(spank_t spank) const;

    Duration wait_left_ = 200ms;
    std::optional<MonoTime> start_;
    HookReply from_agent_;
    std::optional<std::string> inherited_restart_count_;
    std::optional<int> restart_count_;
    std::optional<ChildUsage> children_;
    std::uint32_t tasks_exited_ = 0;
    bool ended_ = false;
    // A busy agent answers the extern step's start too late, and that answer says whether its end must wait.
    Descriptor late_reply_;
    std::optional<TaskFolder> folder_;
    std::optional<CounterChannel> counters_;
};

}  // namespace sjoule::spank
