#include <algorithm>

#include "api/http/history_routes.hpp"
#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/local_zone.hpp"
#include "jobs/totals/time_options.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

struct StateName {
    std::string_view full;
    std::string_view code;
};

constexpr std::array<StateName, 16> states{{{"PENDING", "pd"},
                                            {"RUNNING", "r"},
                                            {"SUSPENDED", "s"},
                                            {"COMPLETED", "cd"},
                                            {"CANCELLED", "ca"},
                                            {"FAILED", "f"},
                                            {"TIMEOUT", "to"},
                                            {"NODE_FAIL", "nf"},
                                            {"PREEMPTED", "pr"},
                                            {"BOOT_FAIL", "bf"},
                                            {"DEADLINE", "dl"},
                                            {"OUT_OF_MEMORY", "oom"},
                                            {"REQUEUED", "rq"},
                                            {"RESIZING", "rs"},
                                            {"REVOKED", "rv"},
                                            {"COMPLETING", "cg"}}};

Result<std::string> state_named(const std::string& text) {
    const std::string lower = lower_case(trim(text));
    for (const auto& [full, code] : states) {
        if (lower == code || lower == lower_case(full)) return std::string{full};
    }
    return fail("--state: '" + text + "' is not one of Slurm's states, such as COMPLETED, FAILED, TIMEOUT or RUNNING.");
}

Result<EfficiencyBound> bound_in(const std::string& option, const std::string& text, std::string_view relation) {
    std::string bound = text;
    if (const auto equals = bound.find('='); equals != std::string::npos) bound.replace(equals, 1, relation);
    return parse_efficiency_bound(bound).map_error([&](const Error&) {
        return Error{option + ": '" + text +
                     "' is not an efficiency such as cpu=50%. There are cpu, memory, gpu and time."};
    });
}

}  // namespace

void add_selection(CommandLine line, Selection& selection, const std::string& usual_start) {
    line.option("-u,--user", "NAMES", &selection.users, "Only these users' jobs").list();
    line.option("-A,--account", "NAMES", &selection.accounts, "Only these accounts'").list();
    line.option("-p,--partition", "NAMES", &selection.partitions, "Only those in these partitions").list();
    line.option("-s,--state", "STATES", &selection.states, "Only those in these states, such as FAILED,TIMEOUT").list();
    add_period(line, selection.since, selection.until, usual_start);
    line.option("--below", "KIND=N%", &selection.below, "Only those with less efficiency of cpu, memory, gpu or time")
        .list();
    line.option("--at-least", "KIND=N%", &selection.at_least, "Only those with this much").list();
    line.flag("-a,--all-users", selection.all_users, "The whole cluster, as far as you may see it");
    add_dump_with_source(line, selection.dump);
}

Result<HistoryQuery> query_of(const Selection& selection) {
    HistoryQuery query;
    query.zone = local_time_zone();
    query.all_users = selection.all_users;
    JobFilter& filter = query.filter;
    filter.users = selection.users;
    filter.accounts = selection.accounts;
    filter.partitions = selection.partitions;
    for (const std::string& text : selection.jobs) {
        const auto id = parse_job_id(text);
        if (!id) return fail("'" + text + "' is not a job id. Give one such as 123, 123_4 or 123+1.");
        filter.ids.push_back(*id);
    }
    for (const std::string& text : selection.states) {
        const auto state = state_named(text);
        if (!state) return fail(state.error());
        filter.states.push_back(*state);
    }
    for (const auto& [option, texts, relation] :
         {std::tuple{"--below", selection.below, "<"}, std::tuple{"--at-least", selection.at_least, ">="}}) {
        for (const std::string& text : texts) {
            const auto bound = bound_in(option, text, relation);
            if (!bound) return fail(bound.error());
            filter.bounds.push_back(*bound);
        }
    }
    const auto period = parse_period(selection.since, selection.until, query.zone, wall_now());
    if (!period) return fail(period.error());
    filter.period = *period;
    return query;
}

}  // namespace sjoule
