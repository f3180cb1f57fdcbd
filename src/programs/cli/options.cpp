#include "programs/cli/options.hpp"

#include <CLI/CLI.hpp>

#include "settings/grid_providers.hpp"
#include "settings/report_formats.hpp"

namespace sjoule {
namespace {

void add_choice(CLI::App& command, const std::string& name, std::string& into, const std::vector<std::string>& choices,
                const std::string& help) {
    // The shells' completions take the choices from --help.
    command.add_option(name, into, help)
        ->check(CLI::IsMember(choices).description(""))
        ->type_name(CLI::detail::join(choices, "|"));
}

std::vector<std::string> end_report_choices() { return {end_report_formats.begin(), end_report_formats.end()}; }

void add_list(CLI::App& command, const std::string& name, std::vector<std::string>& into, const std::string& type,
              const std::string& help) {
    command.add_option(name, into, help)->delimiter(',')->allow_extra_args(false)->type_name(type);
}

void add_output_options(CLI::App& command, OutputChoice& choice, const std::string& usual_place) {
    add_choice(command, "--format", choice.format, {"text", "json", "csv"}, "text by default");
    command.add_option("-o,--output", choice.file, "Write to this file, not to " + usual_place)->type_name("FILE");
}

void add_period(CLI::App& command, std::string& since, std::string& until, const std::string& usual_start) {
    command.add_option("-S,--since", since, "A date, a time, or how long ago. " + usual_start)->type_name("WHEN");
    command.add_option("-E,--until", until, "The same; a date means its start. Now by default")->type_name("WHEN");
}

CLI::Option* add_source(CLI::App& command, SourceChoice& source, const std::string& region_help) {
    CLI::Option* intensity = command
                                 .add_option("--intensity", source.intensity,
                                             "The grid's intensities in CSV or JSON, or one number in g/kWh")
                                 ->type_name("FILE");
    command.add_option("--region", source.region, region_help)->type_name("NAME");
    return intensity;
}

CLI::Option* add_dump_options(CLI::App& command, DumpChoice& dump, const std::string& name = "--sacct") {
    const auto is_named = [](const std::string& file) { return std::string{file.empty() ? "give a file, or -" : ""}; };
    CLI::Option* file =
        command.add_option(name, dump.file, "Read what sacct printed, in any of its forms; - is standard input")
            ->check(is_named)
            ->type_name("FILE");
    command.add_option("--delimiter", dump.delimiter, "Between the dump's columns, if its header does not show it")
        ->needs(file)
        ->type_name("TEXT");
    command.add_option("--columns", dump.columns, "The dump's columns, if it has no header")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->needs(file)
        ->type_name("NAMES");
    return file;
}

// The hub has a source of its own.
void add_dump_with_source(CLI::App& command, DumpChoice& dump) {
    CLI::Option* file = add_dump_options(command, dump);
    add_source(command, dump.source, "Which of that file's regions")->needs(file);
}

void add_selection(CLI::App& command, Selection& selection, const std::string& usual_start) {
    add_list(command, "-u,--user", selection.users, "NAMES", "Only these users' jobs");
    add_list(command, "-A,--account", selection.accounts, "NAMES", "Only these accounts'");
    add_list(command, "-p,--partition", selection.partitions, "NAMES", "Only those in these partitions");
    add_list(command, "-s,--state", selection.states, "STATES", "Only those in these states, such as FAILED,TIMEOUT");
    add_period(command, selection.since, selection.until, usual_start);
    add_list(command, "--below", selection.below, "KIND=N%",
             "Only those with less efficiency of cpu, memory, gpu or time");
    add_list(command, "--at-least", selection.at_least, "KIND=N%", "Only those with this much");
    command.add_flag("-a,--all-users", selection.all_users, "The whole cluster, as far as you may see it");
    add_dump_with_source(command, selection.dump);
}

void add_attempt(CLI::App& command, std::optional<int>& attempt) {
    command.add_option("--attempt", attempt, "Of a requeued job: 0 for its first run. The latest by default")
        ->check(CLI::Range(0, 65535).description(""))
        ->type_name("N");
}

CLI::Option* add_job(CLI::App& command, std::string& job, const std::string& help) {
    const auto is_named = [](const std::string& id) { return std::string{id.empty() ? "the job's id is empty" : ""}; };
    return command.add_option("-j,--job,JOB", job, help)->check(is_named)->type_name("ID");
}

CLI::App* add_run(CLI::App& app, RunCall& call) {
    CLI::App* command = app.add_subcommand("run", "Measure a command here, with no Slurm and no daemon");
    add_choice(*command, "--format", call.output.format, end_report_choices(),
               "text by default; html is a page with charts");
    command->add_option("-o,--output", call.output.file, "Write to this file, not to standard error")
        ->type_name("FILE");
    command->add_flag("--all-gpus", call.all_gpus, "Count every GPU, not only those that the command is seen on");
    command->add_option("--energy-counters", call.counters, "papi, papi:EVENT,... or likwid:GROUP")->type_name("WHAT");
    command->add_flag("--series", call.series, "List the readings over time instead");
    command->prefix_command();
    command->footer("The command follows --. sjoule exits as it did.\nExample: sjoule run -- python3 train.py");
    return command;
}

CLI::App* add_report(CLI::App& app, ReportCall& call) {
    CLI::App* command = app.add_subcommand("report", "Show one job's energy and efficiency, running or ended");
    command->add_option("JOB", call.job, "123, an array task 123_4, or a component 123+1")->required()->type_name("");
    add_choice(*command, "--format", call.output.format, {"text", "json", "csv", "hdf5"},
               "text by default; hdf5 is a file with every series");
    command->add_option("-o,--output", call.output.file, "Write to this file, not to standard output")
        ->type_name("FILE");
    add_attempt(*command, call.attempt);
    command->add_flag("--series", call.series, "List the readings over time instead");
    add_dump_with_source(*command, call.dump);
    command->add_option("--at-job-end", call.formats_at_job_end)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember(end_report_choices()))
        ->group("");
    command->add_option("--awaited-fd", call.awaited_fd)->group("");
    command->add_flag("--by-salloc", call.by_salloc)->group("");
    command->add_flag("--by-site-default", call.by_site_default)->group("");
    command->add_option("--array", call.array)->group("");
    command->add_option("--job-folder", call.job_folder)->group("");
    command->add_option("--component", call.components)->allow_extra_args(false)->group("");
    command->footer("Example: sjoule report 48211 --format json");
    return command;
}

CLI::App* add_load(CLI::App& app, LoadCall& call) {
    CLI::App* command = app.add_subcommand("load", "Show a running job now, by node and GPU. Also called jobload");
    add_job(*command, call.job, "123, 123_4, or an array's number for its tasks. All of yours by default");
    add_output_options(*command, call.output, "standard output");
    CLI::Option* watch = command->add_flag("-w,--watch", call.watch, "Refresh in place, until the job ends or Ctrl-C");
    command->add_option("-n,--interval", call.interval_seconds, "Between refreshes; 5 by default")
        ->check(CLI::Range(1, 3600).description(""))
        ->needs(watch)
        ->type_name("SECONDS");
    command->footer("Example: jobload -j 48211 --watch");
    return command;
}

CLI::App* add_graph(CLI::App& app, GraphCall& call) {
    CLI::App* command = app.add_subcommand("graph", "Draw a job's whole life, running or ended. Also called jobgraph");
    add_job(*command, call.job, "123, an array task 123_4, or a component 123+1")->required();
    add_choice(*command, "--format", call.output.format, {"png", "svg", "html", "text", "json", "csv"},
               "png by default; text draws in the terminal");
    command
        ->add_option("-o,--output", call.output.file,
                     "Write to this file, whose ending sets the format; - is standard output")
        ->type_name("FILE");
    add_attempt(*command, call.attempt);
    command->footer(
        "A picture goes to sjoule-JOB.png, .svg or .html, and its name is printed.\nExample: jobgraph -j 48211 "
        "--format html");
    return command;
}

CLI::App* add_web(CLI::App& app, WebCall& call) {
    CLI::App* command = app.add_subcommand("web", "Print a link that signs your browser in to the portal");
    add_job(*command, call.job, "Open this job's page, and not the list");
    add_output_options(*command, call.output, "standard output");
    command->footer("The link serves once, and soon expires.\nExample: sjoule web -j 48211");
    return command;
}

CLI::App* add_nodes(CLI::App& app, NodesCall& call) {
    CLI::App* command = app.add_subcommand("nodes", "Show where the nodes' energy went: jobs, idle and system");
    add_output_options(*command, call.output, "standard output");
    add_period(*command, call.since, call.until, "24h by default");
    command->footer("JSON and CSV also give each part, and what jobs held and used.\nExample: sjoule nodes --since 7d");
    return command;
}

CLI::App* add_doctor(CLI::App& app, DoctorCall& call) {
    CLI::App* command = app.add_subcommand("doctor", "Check this host's meters, plugin, daemons and Slurm settings");
    add_output_options(*command, call.output, "standard output");
    command->footer("It exits 1 if it finds a problem. Only root can read every meter.\nExample: sudo sjoule doctor");
    return command;
}

CLI::App* add_jobs(CLI::App& app, JobsCall& call) {
    CLI::App* command = app.add_subcommand("jobs", "List jobs with their energy, waste and efficiency");
    command->add_option("JOB", call.selection.jobs, "Only these. An array's number lists its tasks")
        ->delimiter(',')
        ->type_name("");
    add_output_options(*command, call.output, "standard output");
    add_selection(*command, call.selection, "All, or with no hub 30d, by default");
    add_choice(*command, "--sort", call.sort, {"time", "energy", "waste"}, "time by default");
    command->add_option("--limit", call.limit, "At most this many; 0 is all. Text shows 50 by default")
        ->check(CLI::Range(0, 1'000'000'000).description(""))
        ->type_name("N");
    CLI::Option* tasks =
        command->add_flag("--tasks", call.tasks, "List arrays' tasks one by one, as JSON and CSV always do");
    command->add_flag("--arrays", call.arrays, "Give a row for each array instead, with its spread and outliers")
        ->excludes(tasks);
    command->footer("Example: sjoule jobs --since 7d --below cpu=50% --sort waste");
    return command;
}

CLI::App* add_usage(CLI::App& app, UsageCall& call) {
    CLI::App* command =
        app.add_subcommand("usage", "Add up hours, energy, cost and efficiency, or write project reports");
    add_choice(*command, "--by", call.by, {"account", "user", "partition", "month", "weekday", "hour"},
               "account by default");
    add_choice(*command, "--format", call.output.format, {"text", "json", "csv", "html"},
               "text by default; html is a report on each account");
    command
        ->add_option("-o,--output", call.output.file,
                     "Write to this file, or with html to a file for each account in this folder")
        ->type_name("FILE");
    add_selection(*command, call.selection, "All, or with no hub 30d, by default");
    command->add_option("--price", call.price_per_kwh, "Of a kWh, in place of the site's")
        ->check([](const std::string& text) {
            return std::string{CLI::Range(0.0, 1e6)(text).empty() ? "" : "give a number such as 0.25"};
        })
        ->type_name("AMOUNT");
    command->footer("Example: sjoule usage --account chem --since 2026-01 --format html -o chem.html");
    return command;
}

CLI::App* add_advise(CLI::App& app, AdviseCall& call) {
    CLI::App* command =
        app.add_subcommand("advise", "Look across jobs for ways of working that waste time or load Slurm");
    add_output_options(*command, call.output, "standard output");
    add_selection(*command, call.selection, "30d, or all of a dump, by default");
    command->footer("Example: sjoule advise --account chem");
    return command;
}

CLI::App* add_import(CLI::App& app, ImportCall& call) {
    CLI::App* command = app.add_subcommand("import", "Load Slurm's history into the hub, as root or one of hub.admins");
    add_output_options(*command, call.output, "standard output");
    add_dump_options(*command, call.dump, "--sacct,FILE");
    add_period(*command, call.since, call.until, "365d, or all of a dump, by default");
    command->footer(
        "Importing twice changes nothing, and sjoule's own measurements stand.\nExample: sjoule import --since "
        "2025-01");
    return command;
}

CLI::App* add_when(CLI::App& app, WhenCall& call) {
    CLI::App* command =
        app.add_subcommand("when", "Find the start at which a job would run on the cleanest electricity");
    command->add_option("-t,--time", call.time, "How long the job runs")->required()->type_name("DURATION");
    command->add_option("--delay", call.delay, "How long it may wait; 24h by default")->type_name("DURATION");
    CLI::Option* file =
        add_source(*command, call.source, "A postcode or region's number for NESO, else a zone, country or column");
    add_choice(*command, "--provider", call.source.provider, grid_provider_names(), "The site's by default");
    file->excludes("--provider");
    command->add_option("--now", call.now, "Answer as if it were this time")->type_name("TIME");
    add_choice(*command, "--format", call.output.format, {"text", "json", "csv", "begin"},
               "text by default; begin is just the value for sbatch --begin");
    command->add_option("-o,--output", call.output.file, "Write to this file, not to standard output")
        ->type_name("FILE");
    command->footer("Example: sjoule when --time 4h --delay 24h --provider neso --region OX1");
    return command;
}

CLI::App* add_simulate(CLI::App& app, SimulateCall& call) {
    CLI::App* command =
        app.add_subcommand("simulate", "Replay past jobs to see what waiting for cleaner electricity would save");
    add_output_options(*command, call.output, "standard output");
    CLI::Option* dump = add_dump_options(*command, call.selection.dump);
    CLI::Option* swf =
        command->add_option("--swf", call.swf, "Read the jobs from a file in the Standard Workload Format")
            ->excludes(dump)
            ->type_name("FILE");
    add_list(*command, "-p,--partition", call.selection.partitions, "NAMES", "Only the jobs in these partitions");
    swf->excludes("--partition");
    add_period(*command, call.selection.since, call.selection.until, "All, or from sacct 30d, by default");
    add_source(*command, call.source, "Which of that file's regions");
    std::vector sizes{
        command->add_option("--load", call.load, "Make the cluster so large that the jobs keep this much busy")
            ->type_name("N%")};
    for (const auto& [name, unit] : {std::pair{"--cpus", "CPU"}, {"--nodes", "node"}, {"--gpus", "GPU"}}) {
        CLI::Option* size =
            command->add_option(name, call.size, std::string{"Or give its size, and count jobs in "} + unit + "s")
                ->check(CLI::Range(1, 1'000'000'000).description(""))
                ->each([&call, chosen = unit](const std::string&) { call.unit = chosen; })
                ->type_name("N");
        for (CLI::Option* other : sizes) size->excludes(other);
        sizes.push_back(size);
    }
    command->add_option("--idle-watts", call.idle_watts, "Of one of those when idle. By the site's model by default")
        ->check(CLI::Range(0.0, 1e5).description(""))
        ->type_name("WATTS");
    command->add_option("--start", call.start, "Move the jobs by whole days, to begin on this one")->type_name("DATE");
    command->add_option("--delay", call.delay, "How long a job may wait; 24h by default")->type_name("DURATION");
    command->add_option("--flexible", call.flexible, "How many of the jobs may wait; 100% by default")->type_name("N%");
    command->add_option("--forecast-error", call.forecast_error, "The mean a day ahead; 15% by default")
        ->type_name("N%");
    command->add_option("--seed", call.seed, "For the errors, and the choice of flexible jobs")->type_name("N");
    command->footer("Example: sjoule simulate --sacct year.txt --nodes 400 --intensity DE-2025.csv --flexible 30%");
    return command;
}

void add_cluster(CLI::App& command, std::string& cluster) {
    command.add_option("-M,--cluster", cluster, "Ask about another cluster")->type_name("CLUSTER");
}

CLI::App* add_policy(CLI::App& app, PolicyCall& call, std::string& cluster) {
    CLI::App* policy = app.add_subcommand("policy", "See and steer the warnings and cancellations of idle jobs");
    policy->require_subcommand(0, 1)->footer("All but log are for root and hub.admins.\nExample: sjoule policy status");
    const auto add_verb = [&](const std::string& verb, const std::string& help, const std::string& example) {
        CLI::App* command =
            policy->add_subcommand(verb, help)->parse_complete_callback([&call, verb] { call.verb = verb; });
        add_output_options(*command, call.output, "standard output");
        add_cluster(*command, cluster);
        return command->footer("Example: sjoule policy " + verb + example);
    };
    const auto add_message = [&](CLI::App* command, const std::string& help) {
        command->add_option("-m,--message", call.message, help)->type_name("TEXT");
        return command;
    };
    add_verb("status", "Rank the running jobs by the GPU-hours that they have wasted", "");

    CLI::App* log = add_verb("log", "List the decisions, each with its evidence", " --since 7d");
    add_job(*log, call.job, "Only this job's, or an array's");
    log->add_option("-u,--user", call.user, "Only this user's")->type_name("NAME");
    add_period(*log, call.since, call.until, "All by default");
    log->add_option("--limit", call.limit, "The latest this many; 0 is all. Text shows 30 by default")
        ->check(CLI::Range(0, 1'000'000'000).description(""))
        ->type_name("N");

    CLI::App* replay = add_verb("replay", "Show what rules would have done to past jobs",
                                " --rules new.toml --since 30d --thresholds 60:140:20");
    replay->add_option("--rules", call.rules_file, "A file with [policy]. The rules in force by default")
        ->type_name("FILE");
    replay->add_option("--rule", call.rule, "Only this one of them")->type_name("NAME");
    replay->add_option("--thresholds", call.thresholds, "Try each of 60,80,100 or FROM:TO:STEP in one rule")
        ->type_name("LIST");
    replay->add_flag("--totals", call.totals, "In JSON and CSV, give the totals and not each decision");
    add_period(*replay, call.since, call.until, "30d by default");

    CLI::App* notify = add_message(
        add_verb("notify", "Mail a job's owner a warning now, which cancels nothing", " 48211"), "Add this to it");
    add_job(*notify, call.job, "A running job")->required();
    CLI::App* exempt =
        add_message(add_verb("exempt", "Keep every rule off a job for a time", " 48211 --for 4h"), "Why, for the log");
    add_job(*exempt, call.job, "A job, or all of an array")->required();
    exempt->add_option("--for", call.length, "How long from now; 0s ends an exemption")
        ->required()
        ->type_name("DURATION");
    add_message(add_verb("pause", "Cancel nothing until it is resumed", " -m 'scratch is down'"), "Why, for the log");
    add_message(add_verb("resume", "End a pause, whether by hand or by the hourly limit", ""), "Why, for the log");
    return policy;
}

}  // namespace

void add_commands(CLI::App& app, Calls& calls) {
    add_run(app, calls.run);
    for (CLI::App* command :
         {&app, add_report(app, calls.report), add_load(app, calls.load), add_graph(app, calls.graph),
          add_web(app, calls.web), add_jobs(app, calls.jobs), add_usage(app, calls.usage),
          add_advise(app, calls.advise), add_nodes(app, calls.nodes), add_policy(app, calls.policy, calls.cluster),
          add_when(app, calls.when), add_simulate(app, calls.simulate), add_import(app, calls.import)}) {
        add_cluster(*command, calls.cluster);
    }
    add_doctor(app, calls.doctor);
}

}  // namespace sjoule
