#include "settings/daemon_flags.hpp"

#include <CLI/CLI.hpp>

#include "core/model/text.hpp"
#include "core/system/guarded_main.hpp"
#include "settings/run_dir.hpp"

namespace sjoule {
namespace {

int run_restore(RestoreCommand restore, const std::string& job_text, std::string run_dir, bool steps_may_run) {
    const auto job = parse_integer<RawJobId>(job_text);
    if (!job && !job_text.empty()) {
        return report_failure(
            {"--restore: '" + job_text + "' is not a raw job id. Give a number, or none for all jobs."},
            exit_wrong_call);
    }
    if (run_dir.empty()) {
        const auto settings = load_site_settings();
        run_dir = settings ? settings->agent.run_dir : salvage_run_dir();
        if (!settings) {
            log_line(settings.error().message);
            log_line("restoring what is recorded in " + run_dir + ". If that is not agent.run_dir, give --run-dir");
        }
    }
    const auto restored = restore(run_dir, job, steps_may_run);
    return restored ? 0 : report_failure(restored.error());
}

}  // namespace

int run_daemon(int argc, char** argv, const std::string& name, const std::string& purpose,
               Result<> (*serve)(const Settings&), Result<> (*check)(const Settings&),
               const std::vector<FileCommand>& commands, RestoreCommand restore) {
    bool check_only = false;
    const FileCommand* chosen = nullptr;
    std::string file;
    bool restores = false;
    bool steps_may_run = false;
    std::string job;
    std::string run_dir;
    {
        CLI::App app{purpose, name};
        std::string config;
        app.set_version_flag("--version", name + " " SJOULE_VERSION);
        app.add_option("--config", config, "Settings; else $SJOULE_CONFIG or /etc/sjoule/sjoule.toml")
            ->type_name("FILE");
        auto* check_flag = app.add_flag("--check", check_only, "Check the settings and exit");
        if (restore != nullptr) {
            auto* option =
                app.add_option("--restore", job, "Put back the clocks and power limits of one job or all, and exit");
            option->expected(0, 1)->type_name("[JOBID]")->excludes(check_flag);
            app.add_option("--run-dir", run_dir, "With --restore: use this folder, and read no settings")
                ->type_name("DIR")
                ->needs(option);
            app.add_flag("--steps-may-run", steps_may_run,
                         "With --restore JOBID: keep the journal if Slurm's --cpu-freq may put a lowered clock back")
                ->needs(option);
        }
        app.footer("It stays in the foreground and logs to standard error.\nExample: " + name + " --check");
        app.require_subcommand(0, 1);
        for (const FileCommand& command : commands) {
            CLI::App* sub = app.add_subcommand(command.name, command.purpose)->fallthrough()->excludes(check_flag);
            sub->add_option("FILE", file)->required()->type_name("");
            sub->footer("Example: " + name + " " + command.name + " /backup/sjoule.db");
            sub->callback([&] { chosen = &command; });
        }
        try {
            app.parse(argc, argv);
        } catch (const CLI::ParseError& error) {
            return app.exit(error) == 0 ? 0 : exit_wrong_call;
        }
        restores = restore != nullptr && app.count("--restore") > 0;
        if (!config.empty()) setenv("SJOULE_CONFIG", config.c_str(), 1);
    }
    if (restores) return run_restore(restore, job, run_dir, steps_may_run);
    const auto settings = load_site_settings();
    if (!settings) return report_failure(settings.error());
    if (check_only && check == nullptr) return 0;
    const auto done = chosen != nullptr ? chosen->run(*settings, file) : (check_only ? check : serve)(*settings);
    return done ? 0 : report_failure(done.error());
}

}  // namespace sjoule
