#include <CLI/CLI.hpp>

#include "core/system/guarded_main.hpp"
#include "measure/counters/channel.hpp"
#include "measure/counters/helper.hpp"
#include "programs/cli/intensities.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

// `dump` is null for a command that only a hub can answer.
Result<> choose_cluster(Settings& settings, const std::string& cluster, DumpChoice* dump) {
    if (dump != nullptr) dump->cluster = cluster;
    if (cluster.empty() || cluster == settings.slurm.cluster) return {};
    const auto found = settings.clusters.find(cluster);
    const bool needs_no_hub = dump != nullptr && (!dump->file.empty() || settings.hub.address.host.empty());
    if (found == settings.clusters.end() && !needs_no_hub) {
        return fail("no hub is set for cluster " + cluster + ". Put its host under [clusters." + cluster +
                    "] in ~/.config/sjoule/sjoule.toml.");
    }
    settings.hub.address = found != settings.clusters.end() ? found->second : HubAddress{};
    settings.slurm.cluster = cluster;
    // This node's agent knows only this cluster's jobs.
    settings.agent.run_dir.clear();
    return {};
}

int carry_out(const std::string& command, Calls& calls) {
    if (command == "doctor") {
        if (!calls.cluster.empty())
            return report_failure({"doctor checks this host, and takes no -M."}, exit_wrong_call);
        // The daemons do not read a user's own file.
        return doctor_command(calls.doctor, load_site_settings());
    }
    auto settings = load_user_settings();
    if (!settings) return report_failure(settings.error());
    std::map<std::string, DumpChoice*> dumps{{"report", &calls.report.dump},
                                             {"jobs", &calls.jobs.selection.dump},
                                             {"usage", &calls.usage.selection.dump},
                                             {"advise", &calls.advise.selection.dump},
                                             {"simulate", &calls.simulate.selection.dump},
                                             {"import", &calls.import.dump}};
    if (const auto chosen = choose_cluster(*settings, calls.cluster, dumps[command]); !chosen)
        return report_failure(chosen.error());
    if (const DumpChoice* dump = dumps[command];
        dump != nullptr && !(dump->source.intensity + dump->source.region).empty()) {
        const auto carbon = chosen_source(settings->carbon, dump->source);
        if (!carbon) return report_failure(carbon.error(), exit_wrong_call);
        settings->carbon = *carbon;
    }
    if (command == "when") return when_command(calls.when, *settings);
    if (command == "simulate") return simulate_command(calls.simulate, *settings);
    if (command == "run") return run_command(calls.run, *settings);
    if (command == "report") return report_command(calls.report, *settings);
    if (command == "load") return load_command(calls.load, *settings);
    if (command == "graph") return graph_command(calls.graph, *settings);
    if (command == "web") return web_command(calls.web, *settings);
    if (command == "policy") return policy_command(calls.policy, *settings);
    if (command == "jobs") return jobs_command(calls.jobs, *settings);
    if (command == "usage") return usage_command(calls.usage, *settings);
    if (command == "advise") return advise_command(calls.advise, *settings);
    return command == "import" ? import_command(calls.import, *settings) : nodes_command(calls.nodes, *settings);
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
    Calls calls;
    add_commands(app, calls);
    app.require_subcommand(0, 1);

    const int own_argc = take_command(argc, argv, calls.run.command);
    try {
        app.parse(own_argc, argv);
    } catch (const CLI::Success& success) {
        return app.exit(success);
    } catch (const CLI::ParseError& error) {
        if (const auto extra = app.remaining(); app.get_subcommands().empty() && !extra.empty()) {
            return report_failure({"there is no command or option " + extra.front() +
                                   ". The commands are run, report, load, graph, web, jobs, usage, advise, nodes, "
                                   "policy, when, simulate, import and doctor."},
                                  exit_wrong_call);
        }
        return report_failure({std::string{error.what()} + ". Try --help."}, exit_wrong_call);
    }
    if (app.get_subcommands().empty()) {
        std::cerr << app.help();
        return exit_wrong_call;
    }
    const CLI::App& command = *app.get_subcommands().front();
    if (command.get_name() == "policy" && calls.policy.verb.empty()) {
        std::cerr << command.help("sjoule");
        return exit_wrong_call;
    }
    if (command.get_name() == "run") {
        // Without "--" before it, the command starts at the first word that is not ours.
        std::vector<std::string> start = command.remaining();
        if (!start.empty() && start.front().starts_with('-')) {
            return report_failure({"run has no option " + start.front() + ". Try sjoule run --help."}, exit_wrong_call);
        }
        if (!start.empty() && own_argc < argc) start.emplace_back("--");
        calls.run.command.insert(calls.run.command.begin(), start.begin(), start.end());
        if (calls.run.command.empty())
            return report_failure({"run needs a command: sjoule run -- COMMAND"}, exit_wrong_call);
    }
    return carry_out(command.get_name(), calls);
}

// jobload and jobgraph are links to this program.
int dispatch_by_name(int argc, char** argv) {
    if (argc > 1 && std::string_view{argv[1]} == counter_helper_flag)
        return run_counter_helper({argv + 2, argv + argc});
    const std::string_view name = program_invocation_short_name;
    std::vector<char*> arguments{argv, argv + argc};
    std::string command{name.starts_with("job") ? name.substr(3) : ""};
    const bool asks_version = argc == 2 && std::string_view{argv[1]} == "--version";
    if ((command == "load" || command == "graph") && argc > 0 && !asks_version)
        arguments.insert(arguments.begin() + 1, command.data());
    return dispatch(static_cast<int>(arguments.size()), arguments.data());
}

}  // namespace
}  // namespace sjoule

int main(int argc, char** argv) {
    return sjoule::guarded_main([&] { return sjoule::dispatch_by_name(argc, argv); });
}
