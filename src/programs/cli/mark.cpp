#include "core/model/mark.hpp"

#include <memory>

#include "core/system/file.hpp"
#include "core/system/guarded_main.hpp"
#include "measure/node/mark_inbox.hpp"
#include "programs/cli/commands.hpp"

namespace sjoule {
namespace {

// The agent empties a full queue well within this, unless it is stalled.
constexpr Duration longest_wait_for_room = 50ms;

struct MarkCall {
    std::string name;
    std::string done;
    bool has_name = false;
    bool has_done = false;
};

// Under mpirun, all ranks on a node inherit one SLURM_PROCID.
Mark mark_of_this_task() {
    Mark mark{environment("SLURM_STEP_ID").value_or(""), "", "", std::nullopt};
    for (const char* variable : {"PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
        if (mark.rank.empty()) mark.rank = environment(variable).value_or("");
    }
    return mark;
}

// It reads no settings, so that a broken file cannot fail a job.
int send_marks(const MarkCall& call) {
    if (!call.has_name && !call.has_done)
        return report_failure({"mark needs a name or --done N, as in: sjoule mark train"}, exit_wrong_call);
    const std::string socket = environment(marks_variable).value_or("");
    int status = 0;
    const auto send = [&](const auto& value, auto member) {
        if (!value) {
            status = report_failure(value.error(), exit_wrong_call);
            return;
        }
        Mark mark = mark_of_this_task();
        mark.*member = *value;
        send_mark(socket, mark, longest_wait_for_room);
    };
    if (call.has_done) send(units_in(call.done), &Mark::units_done);
    if (call.has_name) send(phase_name_in(call.name), &Mark::phase);
    return status;
}

}  // namespace

Action mark_command(CommandLine line) {
    const auto call = std::make_shared<MarkCall>();
    line.option("name", "NAME", &call->name, "A phase with this name begins now, on all of the job's nodes")
        .when_given([call] { call->has_name = true; });
    line.option("--done", "N", &call->done, "The job has done N units of work so far").when_given([call] {
        call->has_done = true;
    });
    line.footer(
        "Call it in a job or under sjoule run. There it always exits with 0, and elsewhere it does nothing.\n"
        "Example: sjoule mark train; python3 train.py; sjoule mark --done 50000");
    return [call] { return send_marks(*call); };
}

}  // namespace sjoule
