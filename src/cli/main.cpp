#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "system/guarded_main.hpp"

namespace sjoule {
namespace {

void add_output_options(CLI::App& command, OutputChoice& choice, const std::string& usual_place) {
    command.add_option("--format", choice.format, "text (the default), json or csv")
        ->check(CLI::IsMember({"text", "json", "csv"}).description(""))
        ->type_name("FORMAT");
    command.add_option("-o,--output", choice.file, "Write to this file, not to " + usual_place)->type_name("FILE");
}

CLI::App* add_run(CLI::App& app, RunCall& call) {
    CLI::App* command = app.add_subcommand("run", "Measure a command here, with no Slurm and no daemon");
    add_output_options(*command, call.output, "standard error");
    command->add_flag("--all-gpus", call.all_gpus, "Count every GPU, not only those that the command is seen on");
    command->prefix_command();
    command->footer("The command follows --. sjoule exits as it did.\nExample: sjoule run -- python3 train.py");
    return command;
}

CLI::App* add_report(CLI::App& app, ReportCall& call) {
    CLI::App* command = app.add_subcommand("report", "Show one job's energy and efficiency, running or ended");
    command->add_option("JOB", call.job, "123, an array task 123_4, or a component 123+1")->required()->type_name("");
    add_output_options(*command, call.output, "standard output");
    command->add_option("--attempt", call.attempt, "Of a requeued job: 0 for its first run. The latest by default")
        ->check(CLI::Range(0, 65535).description(""))
        ->type_name("N");
    command->add_flag("--series", call.series, "List the readings over time instead");
    command->add_option("--at-job-end", call.formats_at_job_end)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember({"text", "json", "csv"}))
        ->group("");
    command->add_option("--awaited-fd", call.awaited_fd)->group("");
    command->add_flag("--by-salloc", call.by_salloc)->group("");
    command->add_option("--job-folder", call.job_folder)->group("");
    command->add_option("--component", call.components)->allow_extra_args(false)->group("");
    command->footer("Example: sjoule report 48211 --format json");
    return command;
}

CLI::App* add_nodes(CLI::App& app, NodesCall& call) {
    CLI::App* command = app.add_subcommand("nodes", "Show where the nodes' energy went: jobs, idle and system");
    add_output_options(*command, call.output, "standard output");
    command->add_option("--since", call.since, "A time in UTC, or how long ago. 24h by default")->type_name("WHEN");
    command->add_option("--until", call.until, "The same. Now by default")->type_name("WHEN");
    command->footer("JSON and CSV also give each part, and what jobs held and used.\nExample: sjoule nodes --since 7d");
    return command;
}

CLI::App* add_doctor(CLI::App& app, DoctorCall& call) {
    CLI::App* command = app.add_subcommand("doctor", "Check this host's meters, plugin, daemons and Slurm settings");
    add_output_options(*command, call.output, "standard output");
    command->footer("It exits 1 if it finds a problem. Only root can read every meter.\nExample: sudo sjoule doctor");
    return command;
}

Result<> choose_cluster(Settings& settings, const std::string& cluster) {
    if (cluster.empty() || cluster == settings.slurm.cluster) return {};
    const auto found = settings.clusters.find(cluster);
    if (found == settings.clusters.end()) {
        return fail("no hub is set for cluster " + cluster + ". Put its host under [clusters." + cluster +
                    "] in ~/.config/sjoule/sjoule.toml.");
    }
    settings.hub.address = found->second;
    // This node's agent knows only this cluster's jobs.
    settings.agent.run_dir.clear();
    return {};
}

// Everything after "--" is the command's, however much it looks like ours.
int take_command(int argc, char** argv, std::vector<std::string>& command) {
    auto* const end = std::find(argv, argv + argc, std::string_view{"--"});
    if (end == argv + argc || std::find(argv, end, std::string_view{"run"}) == end) return argc;
    command.assign(end + 1, argv + argc);
    return static_cast<int>(end - argv);
}

int dispatch(int argc, char** argv) {
    CLI::App app{"What Slurm jobs cost in energy, and what they left unused.", "sjoule"};
    app.set_version_flag("--version", "sjoule " SJOULE_VERSION);
    app.footer("Each command has its own --help.\nExample: sbatch --energy-report job.sh, and later sjoule report JOB");
    RunCall run_call;
    ReportCall report_call;
    NodesCall nodes_call;
    DoctorCall doctor_call;
    std::string cluster;
    const CLI::App* run = add_run(app, run_call);
    CLI::App* report = add_report(app, report_call);
    CLI::App* nodes = add_nodes(app, nodes_call);
    const CLI::App* doctor = add_doctor(app, doctor_call);
    for (CLI::App* command : {&app, report, nodes}) {
        command->add_option("-M,--cluster", cluster, "Ask another cluster's hub")->type_name("CLUSTER");
    }
    app.require_subcommand(0, 1);

    const int own_argc = take_command(argc, argv, run_call.command);
    try {
        app.parse(own_argc, argv);
    } catch (const CLI::Success& success) {
        return app.exit(success);
    } catch (const CLI::ParseError& error) {
        if (const auto extra = app.remaining(); app.get_subcommands().empty() && !extra.empty()) {
            return report_failure({"there is no command or option " + extra.front() +
                                   ". The commands are run, report, nodes and doctor."},
                                  exit_wrong_call);
        }
        return report_failure({std::string{error.what()} + ". Try --help."}, exit_wrong_call);
    }
    if (app.get_subcommands().empty()) {
        std::cerr << app.help();
        return exit_wrong_call;
    }
    if (run->parsed()) {
        // Without "--" before it, the command starts at the first word that is not ours.
        std::vector<std::string> start = run->remaining();
        if (!start.empty() && start.front().starts_with('-')) {
            return report_failure({"run has no option " + start.front() + ". Try sjoule run --help."}, exit_wrong_call);
        }
        if (!start.empty() && own_argc < argc) start.emplace_back("--");
        run_call.command.insert(run_call.command.begin(), start.begin(), start.end());
        if (run_call.command.empty())
            return report_failure({"run needs a command: sjoule run -- COMMAND"}, exit_wrong_call);
    }

    if (doctor->parsed() && !cluster.empty())
        return report_failure({"doctor checks this host, and takes no -M."}, exit_wrong_call);
    // The daemons do not read a user's own file.
    if (doctor->parsed()) return doctor_command(doctor_call, load_site_settings());
    auto settings = load_user_settings();
    if (!settings) return report_failure(settings.error());
    if (const auto chosen = choose_cluster(*settings, cluster); !chosen) return report_failure(chosen.error());
    if (run->parsed()) return run_command(run_call, *settings);
    return report->parsed() ? report_command(report_call, *settings) : nodes_command(nodes_call, *settings);
}

}  // namespace
}  // namespace sjoule

int main(int argc, char** argv) {
    return sjoule::guarded_main([&] { return sjoule::dispatch(argc, argv); });
}
