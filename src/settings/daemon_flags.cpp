#include "settings/daemon_flags.hpp"

#include <CLI/CLI.hpp>

#include "system/guarded_main.hpp"

namespace sjoule {

int run_daemon(int argc, char** argv, const std::string& name, const std::string& purpose,
               Result<> (*serve)(const Settings&), Result<> (*check)(const Settings&)) {
    bool check_only = false;
    {
        CLI::App app{purpose, name};
        std::string config;
        app.set_version_flag("--version", name + " " SJOULE_VERSION);
        app.add_option("--config", config, "Settings; else $SJOULE_CONFIG or /etc/sjoule/sjoule.toml")
            ->type_name("FILE");
        app.add_flag("--check", check_only, "Check the settings and exit");
        app.footer("It stays in the foreground and logs to standard error.\nExample: " + name + " --check");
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
    const auto done = check_only ? check(*settings) : serve(*settings);
    return done ? 0 : report_failure(done.error());
}

}  // namespace sjoule
