#include "measure/counters/helper.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/descriptor.hpp"
#include "core/system/file.hpp"
#include "core/system/guarded_main.hpp"
#include "measure/counters/event_plan.hpp"
#include "measure/counters/likwid.hpp"

namespace sjoule {
namespace {

// Registers of 32 bits must be read before they wrap twice.
constexpr Duration between_readings = 10s;

StepCounters count_events(const CounterRequest& request, const HelperOptions& options) {
    const EventPlan plan = plan_with_papi(request.names, options.library_path);
    HelperEndpoint::post_plan(plan.natives);
    std::vector<std::vector<Descriptor>> tasks;
    while (!plan.events.empty()) {
        auto message = HelperEndpoint::receive(mono_now() + 1h);
        if (message && message->kind != CounterMessage::task) break;
        if (message) tasks.push_back(std::move(message->events));
    }
    std::vector<std::vector<NativeCount>> counts;
    for (const auto& events : tasks) {
        auto& task = counts.emplace_back(plan.natives.size());
        for (std::size_t i = 0; i < task.size(); ++i) {
            if (read(events[i].get(), &task[i], sizeof task[i]) != sizeof task[i]) task[i] = {0, 1, 0};
        }
    }
    return tally_events(plan, counts);
}

// "ERROR - [./src/perfmon.c:perfmon_init:2072] Success.\nCannot get access" ends in its reason.
StepCounters failure_of_likwid(std::string reason) {
    const std::string said = read_file("/proc/self/fd/2").value_or("");
    for (const std::string_view line : reason.empty() ? split(said, '\n') : std::vector<std::string_view>{}) {
        if (!trim(line).empty()) reason = "it said \"" + std::string{trim(line.substr(line.find(']') + 1))} + "\"";
    }
    StepCounters counters;
    counters.note = "LIKWID measured nothing: " + (reason.empty() ? "it failed, and did not say why" : reason) + ".";
    return counters;
}

StepCounters measure_group(const std::string& group, const HelperOptions& options) {
    // If standard error was closed, the file has its number already. So it must stay open for the handler below, and
    // dup2 cannot be relied on to let LIKWID's daemon inherit it.
    static const Descriptor complaints = memory_file("complaints");
    dup2(complaints.get(), STDERR_FILENO);
    fcntl(STDERR_FILENO, F_SETFD, 0);
    static const pid_t helper = getpid();
    // LIKWID forks its access daemon, and that copy of us may exit too.
    std::atexit([] {
        if (getpid() == helper) HelperEndpoint::send_report(encode_counters(failure_of_likwid("")));
    });
    const auto claim = claim_cpus(options);
    if (!claim) return failure_of_likwid(claim.error().message);
    StepCounters counters;
    const std::string overlap = claim->lacks_a_siblings_cpus
                                    ? "Steps shared cores, and LIKWID measured those only while the first of them ran. "
                                    : "";
    if (claim->cpus.empty()) {
        counters.note = trim(overlap);
        return counters;
    }
    bool has_begun = false;
    const auto reading = measure_with_likwid(group, claim->cpus, options.library_path, [&] {
        if (!std::exchange(has_begun, true)) HelperEndpoint::post_plan({});
        return !HelperEndpoint::receive(mono_now() + between_readings);
    });
    if (!reading) return failure_of_likwid(reading.error().message);
    counters = metrics_of(*reading, claim->has_whole_sockets);
    counters.note = trim(overlap + counters.note);
    counters.group = group;
    return counters;
}

}  // namespace

int run_counter_helper(std::span<char* const> arguments) {
    const auto request = parse_counter_request(arguments.size() == 5 ? arguments[0] : "");
    if (!request) return exit_wrong_call;
    const HelperOptions options{
        "",           arguments[0], arguments[1],      parse_integer<int>(arguments[2]).value_or(0),
        arguments[3], "",           *arguments[4] != 0};
    raise_open_file_limit();
    HelperEndpoint::send_report(encode_counters(request->tool == CounterRequest::Tool::likwid
                                                    ? measure_group(request->names.front(), options)
                                                    : count_events(*request, options)));
    _exit(0);
}

}  // namespace sjoule
