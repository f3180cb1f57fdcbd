#include "slurm/commands/ask_sacct.hpp"

#include <fmt/format.h>

#include <random>

#include "core/model/timestamp.hpp"
#include "slurm/commands/invoke.hpp"

namespace sjoule {
namespace {

// Every release from 20.11 has these. The name is not last, so that a line break in it leaves its row short.
constexpr std::string_view usual_columns =
    "JobID,JobIDRaw,JobName,Cluster,UID,User,Account,Partition,State,ExitCode,Submit,Start,End,ElapsedRaw,Suspended,"
    "TimelimitRaw,AllocCPUS,NNodes,NTasks,NodeList,AllocTRES,ReqMem,TotalCPU,MaxRSS,TRESUsageInTot,TRESUsageOutTot,"
    "ConsumedEnergyRaw";

// sacct escapes nothing, so a name could forge rows if its owner knew what separates the columns.
std::string unguessable_delimiter() {
    constexpr std::string_view marks = "!#$&*;<>@^~";
    std::random_device source;
    std::string delimiter = "|";
    while (delimiter.size() < 10) delimiter += marks[source() % marks.size()];
    return delimiter;
}

// sacct is run in UTC, and takes no zone.
std::string sacct_time(WallTime time) {
    std::string text = format_timestamp(time);
    text.pop_back();
    return text;
}

std::vector<std::string> arguments_for(const SacctQuestion& question, const std::string& delimiter) {
    std::vector<std::string> arguments{
        "sacct",       "--duplicates",
        "--parsable2", "--delimiter=" + delimiter,
        "--noconvert", fmt::format("--format={}", question.every_column ? "ALL" : usual_columns)};
    const auto add_list = [&](std::string_view option, const std::vector<std::string>& values) {
        if (!values.empty()) arguments.push_back(fmt::format("{}={}", option, fmt::join(values, ",")));
    };
    std::vector<std::string> ids;
    ids.reserve(question.ids.size());
    for (const JobId& id : question.ids) ids.push_back(to_string(id));
    add_list("--jobs", ids);
    add_list("--accounts", question.accounts);
    add_list("--user", question.users);
    if (question.users.empty() && (question.all_users || !ids.empty() || !question.accounts.empty())) {
        arguments.emplace_back("--allusers");
    }
    if (!question.cluster.empty()) arguments.push_back("--clusters=" + question.cluster);
    if (question.since) arguments.push_back("--starttime=" + sacct_time(*question.since));
    if (question.until) arguments.push_back("--endtime=" + sacct_time(*question.until));
    return arguments;
}

}  // namespace

Result<AccountedHistory> ask_sacct(const SlurmSettings& settings, const SacctQuestion& question, DumpOptions options,
                                   const WarningHandler& warn, const std::atomic<bool>& abandon) {
    options.zone = {};
    options.delimiter = unguessable_delimiter();
    options.columns.clear();
    Result<AccountedHistory> history = fail("sacct printed nothing");
    const auto errors = stream_command(slurm_command(settings, arguments_for(question, options.delimiter), 1h), abandon,
                                       [&](const ReadOutput& read) { history = read_sacct(read, options, warn); });
    if (!errors) return fail(errors.error());
    // Before 23.11.4 it can lose slurmdbd and still exit 0.
    if (const auto at = errors->find("sacct: error: ");
        at != std::string::npos && (!history || history->jobs.empty())) {
        return fail(errors->substr(at, errors->find('\n', at) - at));
    }
    return history;
}

}  // namespace sjoule
