#include <unistd.h>

#include <filesystem>

#include "api/client/history.hpp"
#include "api/client/verdicts.hpp"
#include "api/json/json.hpp"
#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "core/system/identity.hpp"
#include "core/system/log.hpp"
#include "core/system/text_reader.hpp"
#include "jobs/requests/script_advice.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

struct SuggestCall {
    std::string script;
    std::string name;
    OutputChoice output;
    Selection selection;
};

Result<BatchScript> read_batch_script(const std::string& path) {
    const auto bytes = read_file(path);
    if (!bytes) return fail(bytes.error());
    auto text = decode_text(*bytes);
    if (text && text->find("\r\n") != std::string::npos) std::erase(*text, '\r');
    auto script = text.and_then(parse_batch_script);
    if (!script) return fail(printable(path) + ": " + script.error().message);
    if (*text != *bytes) {
        log_line(printable(path) +
                 " has a byte-order mark or Windows line ends, which sbatch refuses. Convert it with dos2unix before "
                 "you apply the diff.");
    }
    return script;
}

// The folders in which the script may have run. Slurm records them with their links resolved, except for a full
// --chdir.
std::vector<std::uint32_t> folder_hashes_of(const std::string& path, const BatchScript& script) {
    namespace fs = std::filesystem;
    const Text chdir = script.value_of("--chdir");
    std::vector<std::uint32_t> hashes;
    std::error_code ignored;
    for (const fs::path& start : {fs::absolute(path, ignored).parent_path(), fs::current_path(ignored)}) {
        const fs::path resolved = fs::weakly_canonical(start, ignored);
        const fs::path folder = chdir ? resolved / *chdir : resolved;
        hashes.push_back(hash_of_folder(folder.string()));
        hashes.push_back(hash_of_folder(fs::weakly_canonical(folder, ignored).string()));
    }
    return hashes;
}

std::string glob_for(std::string_view name) {
    std::string glob;
    for (const char letter : name) {
        if (std::string_view{"\\*?["}.find(letter) != std::string_view::npos) glob += '\\';
        glob += letter;
    }
    return glob;
}

Result<ScriptAdvice> advice_for(const SuggestCall& call, HistoryQuery query, const Settings& settings) {
    const auto script = read_batch_script(call.script);
    if (!script) return fail(script.error());
    std::string name = call.name.empty() ? script->value_of("--job-name").value_or("") : call.name;
    if (name.empty()) name = std::filesystem::path{call.script}.filename();
    const std::string login = login_of(getuid()).value_or("");
    // A dump may come from a site where the user has another login.
    if (call.selection.dump.file.empty() && query.filter.users.empty() && !login.empty()) query.filter.users = {login};
    query.filter.name = glob_for(name);
    const auto history = History::open(call.selection.dump, query, Detail::names, settings);
    if (!history) return fail(history.error());
    const auto read_jobs = [&] {
        std::vector<JobSummary> found;
        return history->each_summary([&](const JobSummary& job) { found.push_back(job); }).map([&] {
            return std::move(found);
        });
    };
    auto jobs = ask_until_settled(read_jobs, [](const std::vector<JobSummary>& found) {
        JobSums sums;
        for (const JobSummary& job : found) {
            if (job.end) sums.add(job);
        }
        return sums;
    });
    if (!jobs) return fail(jobs.error());
    const auto runs = choose_earlier_runs(*script, std::move(*jobs), login, folder_hashes_of(call.script, *script));
    if (!runs) return fail(printable(call.script + " (jobs named \"" + name + "\"): ") + runs.error().message);
    RequestSizer sizer;
    for (const JobSummary& job : runs->jobs) sizer.add(job);
    return advise_script(*script, call.script, name, *runs, sizer.finish());
}

int run_suggest(const SuggestCall& call, const Settings& settings) {
    Selection selection = call.selection;
    if (selection.dump.file.empty() && selection.since.empty() && selection.until.empty()) selection.since = "30d";
    const auto query = query_of(selection);
    if (!query) return report_failure(query.error(), exit_wrong_call);
    if (std::error_code ignored; std::filesystem::equivalent(call.script, call.output.file, ignored))
        return report_failure(Error{"--output names the script itself. Give another file."}, exit_wrong_call);
    const auto output = Output::open(call.output);
    if (!output) return report_failure(output.error());
    return exit_status(advice_for(call, *query, settings).and_then([&](const ScriptAdvice& advice) {
        return output->write_text(call.output.format == "json" ? render_json(advice) : render_script_advice(advice));
    }));
}

}  // namespace

Action suggest_command(CommandLine line) {
    const auto call = std::make_shared<SuggestCall>();
    line.option("SCRIPT", "FILE", &call->script, "The batch script, which is only read").required();
    add_output_options(line, call->output, {"text", "json"});
    line.option("--name", "NAME", &call->name, "The name of its jobs, if you give that to sbatch yourself");
    line.option("-u,--user", "NAME", &call->selection.users, "Size it from this user's runs, and not from yours")
        .one_word();
    add_period(line, call->selection.since, call->selection.until, "30d, or all of a dump, by default");
    add_dump_options(line, call->selection.dump);
    line.footer("Example: sjoule suggest job.sh");
    return action_of(line, call, run_suggest, &call->selection.dump);
}

}  // namespace sjoule
