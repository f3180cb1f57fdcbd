#include "slurm/commands/client.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "core/system/identity.hpp"
#include "core/system/log.hpp"
#include "slurm/commands/ask_sacct.hpp"
#include "slurm/commands/invoke.hpp"
#include "slurm/commands/scancel.hpp"
#include "slurm/conf/show_config.hpp"

namespace sjoule {
namespace {

WarningHandler log_first_warnings() {
    return [count = 0](std::int64_t line, const std::string& cause) mutable {
        if (++count <= 3) log_line(fmt::format("sacct's output: line {}: {}", line, cause));
    };
}

}  // namespace

Duration pause_after_look(Duration refresh, std::size_t jobs, Duration took) {
    constexpr Duration longest_pause = 15min;
    const Duration for_size = static_cast<std::int64_t>(jobs) * 6ms;
    const Duration for_slowness = 10 * (took - 10s);
    return std::max(refresh, std::min(std::max(for_size, for_slowness), longest_pause));
}

Result<std::string> SlurmClient::run(std::vector<std::string> arguments) const {
    return invoke_slurm(settings_, std::move(arguments), 60s, abandoned());
}

Result<std::vector<SlurmJob>> SlurmClient::queue(Duration timeout) {
    Result<std::vector<SlurmJob>> jobs;
    // Slurm may be upgraded while the hub runs.
    if (const auto now = std::chrono::steady_clock::now(); json_option_.empty() || now - version_asked_ >= 10min) {
        json_option_ = squeue_json_option(run({"sinfo", "--version"}).value_or(""));
        version_asked_ = now;
    }
    const auto ended =
        stream_command(slurm_command(settings_, {"squeue", json_option_, "--all", "--local", "--states=all"}, timeout),
                       abandoned(), [&](const ReadOutput& read) { jobs = parse_squeue_json(read); });
    if (ended && !jobs && lacks_slurmdbd(jobs.error())) return plain_queue(timeout);
    if (!ended || !jobs) json_option_.clear();
    return ended ? std::move(jobs) : fail(ended.error());
}

Result<std::vector<SlurmJob>> SlurmClient::plain_queue(Duration timeout) const {
    std::random_device random;
    const std::string cell_end = fmt::format("|{:08x}{:08x}|", random(), random());
    return invoke_slurm(settings_,
                        {"squeue", "--noheader", "--all", "--local", "--states=all",
                         "--Format=" + squeue_plain_format(cell_end)},
                        timeout, abandoned())
        .and_then([&](const std::string& rows) { return parse_squeue_plain(rows, cell_end); });
}

Result<std::vector<SlurmJob>> SlurmClient::history(const std::vector<RawJobId>& raw_ids) {
    return run({"sacct", "--local", "--allusers", "--allocations", "--duplicates", "--parsable2", "--noheader",
                "--noconvert", fmt::format("--format={}", sacct_columns),
                fmt::format("--jobs={}", fmt::join(raw_ids, ","))})
        .and_then([](const std::string& rows) { return parse_sacct_rows(rows, log_first_warnings()); });
}

Result<Partitions> SlurmClient::partitions() {
    return run({"sinfo", "--noheader", "--exact", "--all", "--local", "--noconvert",
                fmt::format("--Format={}", sinfo_format)})
        .map(parse_partitions);
}

Result<PartitionSizes> SlurmClient::partition_sizes() {
    return run({"sinfo", "--noheader", "--exact", "--all", "--local", "--noconvert",
                fmt::format("--Format={}", sinfo_sizes_format)})
        .map(parse_partition_sizes);
}

Result<NodePowers> SlurmClient::node_powers() {
    return run({"sinfo", "--noheader", "--all", "--local", fmt::format("--Format={}", sinfo_power_format)})
        .map(parse_node_powers);
}

Result<AccountedHistory> SlurmClient::accounting(WallTime since, WallTime until) {
    SacctQuestion question;
    question.all_users = true;
    question.since = since;
    question.until = until;
    DumpOptions options;
    options.most_steps_kept = most_listed_steps;
    options.is_for_store = true;
    auto history = ask_sacct(settings_, question, options, log_first_warnings(), abandoned());
    if (!history || history->jobs.empty()) return history;
    // While slurmctld is away, the sizes that it last gave still serve.
    if (const auto now = std::chrono::steady_clock::now(); !node_sizes_asked_ || now - *node_sizes_asked_ >= 1h) {
        if (auto sizes = ask_node_sizes(settings_, {}, abandoned())) {
            node_sizes_ = std::move(*sizes);
            node_sizes_asked_ = now;
        }
    }
    apply_node_sizes(node_sizes_, *history);
    return history;
}

Result<AccountedHistory> SlurmClient::records_of(const std::vector<JobId>& ids) {
    SacctQuestion question;
    question.ids = ids;
    DumpOptions options;
    options.keep_names = false;
    return ask_sacct(settings_, question, options, log_first_warnings(), abandoned());
}

Result<EnergySupport> SlurmClient::energy_support() {
    // slurmdbd is never older than the commands that it serves.
    auto support = run({"sacctmgr", "--version"}).map(energy_support_of_release);
    if (!support || !support->can_set_tres) return support;
    const auto shown = run({"scontrol", "show", "config"});
    if (!shown) return fail(shown.error());
    const SlurmConfig config{*shown};
    if (const std::string plugin = config["AcctGatherEnergyType"]; !plugin.ends_with("none"))
        support->energy_plugin = plugin;
    // SlurmUser is shown as "slurm(64030)".
    support->is_operator = geteuid() == 0 || config["SlurmUser"].ends_with(fmt::format("({})", geteuid()));
    const auto login = login_of(geteuid());
    if (support->is_operator || !login) return support;
    const auto level = run({"sacctmgr", "-nP", "show", "user", "where", "name=" + *login, "format=adminlevel"});
    if (!level) return fail(level.error());
    support->is_operator = level->starts_with("Operator") || level->starts_with("Admin");
    return support;
}

Result<> SlurmClient::set_energy(const std::vector<EnergyEntry>& entries) {
    Command command = slurm_command(settings_, {"sacctmgr", "--immediate"}, 60s);
    command.input = modify_job_lines(entries);
    return run_command(std::move(command), abandoned()).map([](const std::string&) {});
}

std::vector<Text> SlurmClient::signal(std::uint32_t uid, const std::vector<JobId>& ids, const std::string& signal) {
    std::vector<std::string> arguments{"scancel", "--clusters=" + settings_.cluster, "--state=RUNNING",
                                       fmt::format("--user={}", uid)};
    if (!signal.empty()) arguments.insert(arguments.end(), {"--full", "--signal=" + signal});
    for (const JobId& id : ids) arguments.push_back(to_string(id));
    const auto end = await_command(slurm_command(settings_, std::move(arguments), 15s));
    return end ? refusals_in(end->said, end->succeeded, ids) : std::vector<Text>(ids.size(), end.error().message);
}

// Slurm cannot append to it, and other tools keep data there.
Result<> SlurmClient::add_admin_comment(const SlurmJob& job, const std::string& text) {
    const std::string comment = job.admin_comment + (job.admin_comment.empty() ? "" : " ") + text;
    return feed_command(slurm_command(settings_,
                                      {"scontrol", "--clusters=" + settings_.cluster, "update",
                                       "JobId=" + to_string(id_of(job)), "AdminComment=" + comment},
                                      15s));
}

Result<> SlurmClient::set_start(const std::vector<std::uint32_t>& numbers, std::optional<WallTime> start,
                                Duration timeout) {
    // Slurm's commands run in UTC here, and take no Z.
    const std::string time = start ? format_timestamp(*start).substr(0, 19) : "now";
    const auto end = await_command(slurm_command(
        settings_, {"scontrol", "update", fmt::format("JobId={}", fmt::join(numbers, ",")), "StartTime=" + time},
        timeout));
    if (!end) return fail(end.error());
    if (end->succeeded) return {};
    // It goes on past a job that has just been cancelled.
    for (const std::string_view line : split(trim(end->said), '\n')) {
        const auto says = [&](std::string_view words) { return line.find(words) != std::string_view::npos; };
        if (!says("already finished") && !says("no longer pending") && !says("Invalid job id"))
            return fail("scontrol failed: " + std::string{line});
    }
    return trim(end->said).empty() ? fail("scontrol failed") : Result<>{};
}

Result<> SlurmClient::set_time_limit(const JobId& id, std::chrono::minutes limit) {
    return feed_command(slurm_command(
        settings_, {"scontrol", "update", "JobId=" + to_string(id), fmt::format("TimeLimit={}", limit.count())}, 15s));
}

Result<std::vector<Reservation>> SlurmClient::reservations() {
    return run({"scontrol", "--oneliner", "show", "reservation"}).and_then(parse_reservations);
}

Result<JobAllowance> SlurmClient::allowance_of(const JobId& id) {
    return run({"squeue", "--noheader", "--all", "--local", "--states=all", "--jobs=" + to_string(id),
                fmt::format("--Format={}", allowance_format)})
        .and_then(parse_allowance);
}

Result<std::vector<TresCounts>> SlurmClient::caps_on_tres_minutes() {
    std::string rows;
    for (const char* entity : {"qos", "assoc"}) {
        const auto listed = run({"sacctmgr", "-nP", "show", entity, "format=MaxTRESMins"});
        if (!listed && listed.error().message.find("not running a supported accounting_storage") == std::string::npos)
            return fail(listed.error());
        rows += listed.value_or("");
    }
    return parse_tres_lists(rows);
}

Result<Coordinators> SlurmClient::coordinators() {
    return run({"sacctmgr", "-nP", "show", "user", "withcoord", "format=user,coord"}).map(parse_coordinators);
}

Result<AccountMembers> SlurmClient::members(const std::set<std::string>& accounts) {
    std::vector<std::string> arguments{"sacctmgr", "-nP", "show", "assoc", "format=account,user"};
    // Linux takes no argument of over 128 KiB. So many accounts are most of the site's anyway.
    constexpr std::size_t longest_list = 100'000;
    if (std::string list = fmt::format("accounts={}", fmt::join(accounts, ",")); list.size() <= longest_list)
        arguments.push_back(std::move(list));
    if (!settings_.cluster.empty()) arguments.push_back("clusters=" + settings_.cluster);
    return run(std::move(arguments)).map(parse_members);
}

}  // namespace sjoule
