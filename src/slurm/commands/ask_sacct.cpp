#include "slurm/commands/ask_sacct.hpp"

#include <fmt/format.h>

#include <random>

#include "core/model/duration.hpp"
#include "core/model/timestamp.hpp"
#include "core/system/clock.hpp"
#include "slurm/commands/invoke.hpp"
#include "slurm/conf/show_config.hpp"

namespace sjoule {
namespace {

// Users' texts come before the other columns, so that a line break in one leaves its row short.
constexpr std::string_view name_columns = "JobID,JobIDRaw,JobName,";
constexpr std::string_view workflow_columns = "Comment,WCKey,WorkDir,";
// Slurm 20.11 has all of the columns but this one.
constexpr std::string_view submit_line_column = "SubmitLine,";
constexpr std::string_view figure_columns =
    "Cluster,UID,User,Account,Partition,State,ExitCode,Submit,Start,End,ElapsedRaw,Suspended,"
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

std::vector<std::string> arguments_for(const SacctQuestion& question, const DumpOptions& options) {
    const std::string usual_columns =
        fmt::format("{}{}{}{}", name_columns, options.keep_names ? workflow_columns : "",
                    options.keep_names && question.has_submit_line ? submit_line_column : "", figure_columns);
    std::vector<std::string> arguments{
        "sacct",       "--duplicates",
        "--parsable2", "--delimiter=" + options.delimiter,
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
    // Under FederationParameters=fed_display, sacct would list the sibling clusters' jobs too.
    arguments.push_back(question.cluster.empty() ? "--local" : "--clusters=" + question.cluster);
    if (question.since) arguments.push_back("--starttime=" + sacct_time(*question.since));
    if (question.until) arguments.push_back("--endtime=" + sacct_time(*question.until));
    return arguments;
}

// Before 23.11.4 it can lose slurmdbd and still exit 0.
std::optional<Error> error_in(const std::string& messages) {
    const auto at = messages.find("sacct: error: ");
    if (at == std::string::npos) return std::nullopt;
    return Error{messages.substr(at, messages.find('\n', at) - at)};
}

Result<AccountedHistory> ask_once(const SlurmSettings& settings, const SacctQuestion& question,
                                  const DumpOptions& options, const WarningHandler& warn,
                                  const std::atomic<bool>& abandon) {
    Result<AccountedHistory> history = fail("sacct printed nothing");
    const auto messages = stream_command(slurm_command(settings, arguments_for(question, options), 1h), abandon,
                                         [&](const ReadOutput& read) { history = read_sacct(read, options, warn); });
    if (!messages) return fail(messages.error());
    if (const auto error = error_in(*messages); error && (!history || history->jobs.empty())) return fail(*error);
    return history;
}

// The replies are read as one dump, in which a job that is in several of them counts once.
Result<AccountedHistory> ask_in_periods(const SlurmSettings& settings, SacctQuestion question,
                                        std::chrono::seconds longest, const DumpOptions& options,
                                        const WarningHandler& warn, const std::atomic<bool>& abandon) {
    const WallTime end = std::min<WallTime>(question.until.value_or(WallTime::max()), wall_now() + 1s);
    std::string reply;
    std::string_view unread;
    const ReadBytes read = [&](std::span<char> buffer) -> Result<std::size_t> {
        for (; unread.empty() && *question.since < end; question.since = question.until) {
            question.until = std::min<WallTime>(*question.since + longest, end);
            reply.clear();
            const auto messages = stream_command(
                slurm_command(settings, arguments_for(question, options), 1h), abandon, [&](const ReadOutput& part) {
                    for (std::size_t count = 0; (count = part(buffer).value_or(0)) > 0;)
                        reply.append(buffer.data(), count);
                });
            if (!messages) return fail(messages.error());
            if (const auto error = error_in(*messages)) return fail(*error);
            unread = reply;
        }
        const std::size_t count = unread.copy(buffer.data(), buffer.size());
        unread.remove_prefix(count);
        return count;
    };
    return read_sacct(read, options, warn);
}

}  // namespace

Result<AccountedHistory> ask_sacct(const SlurmSettings& settings, SacctQuestion question, DumpOptions options,
                                   const WarningHandler& warn, const std::atomic<bool>& abandon) {
    options.zone = {};
    options.delimiter = unguessable_delimiter();
    options.columns.clear();
    auto history = ask_once(settings, question, options, warn, abandon);
    if (!history && history.error().message.find("SubmitLine") != std::string::npos) {
        question.has_submit_line = false;
        history = ask_once(settings, question, options, warn, abandon);
    }
    // slurmdbd says this to all but operators, for a period that is longer than its MaxQueryTimeRange.
    if (history || !question.since || history.error().message.find("Too wide of a date range") == std::string::npos)
        return history;
    const SlurmConfig config{invoke_slurm(settings, {"sacctmgr", "show", "config"}, 20s, abandon).value_or("")};
    const auto longest = parse_duration(config["MaxQueryTimeRange"]);
    return longest >= 1min ? ask_in_periods(settings, question, *longest, options, warn, abandon) : std::move(history);
}

}  // namespace sjoule
