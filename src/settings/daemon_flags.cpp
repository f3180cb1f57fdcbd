#include "settings/daemon_flags.hpp"

#include <CLI/CLI.hpp>

#include "core/system/guarded_main.hpp"

namespace sjoule {

int run_daemon(int argc, char** argv, const std::string& name, const std::string& purpose,
               Result<> (*serve)(const Settings&), Result<> (*check)(const Settings&),
               const std::vector<FileCommand>& commands) {
    bool check_only = false;
    const FileCommand* chosen = nullptr;
    std::string file;
    {
        CLI::App app{purpose, name};
        std::string config;
        app.set_version_flag("--version", name + " " SJOULE_VERSION);
        app.add_option("--config", config, "Settings; else $SJOULE_CONFIG or /etc/sjoule/sjoule.toml")
            ->type_name("FILE");
        auto* check_flag = app.add_flag("--check", check_only, "Check the settings and exit");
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
        if (!config.empty()) setenv("SJOULE_CONFIG", config.c_str(), 1);
    }
    const auto settings = load_site_settings();
    if (!settings) return report_failure(settings.error());
    if (check_only && check == nullptr) return 0;
    const auto done = chosen != nullptr ? chosen->run(*settings, file) : (check_only ? check : serve)(*settings);
    return done ? 0 : report_failure(done.error());
}

}  // namespace sjoule
