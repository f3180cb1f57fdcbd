#include <dlfcn.h>
#include <fmt/core.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "core/system/text_reader.hpp"
#include "doctor/checks.hpp"
#include "settings/default_paths.hpp"
#include "settings/install_paths.hpp"
#include "settings/plugin_options.hpp"
#include "slurm/conf/conf_text.hpp"

namespace sjoule {
namespace {

constexpr const char* check = "plugin";

struct Listing {
    std::string file;
    std::vector<std::string> words;  // "optional", the plugin, its arguments.
};

std::vector<std::string> matching(const std::string& pattern) {
    glob_t found{};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> release{&found, globfree};
    if (glob(pattern.c_str(), 0, nullptr, &found) != 0) return {};
    return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

std::vector<Listing> find_listings(const std::string& plugstack_conf) {
    constexpr std::size_t most_files = 256;
    std::vector<Listing> listings;
    std::vector<std::string> files{plugstack_conf};
    for (std::size_t next = 0; next < std::min(files.size(), most_files); ++next) {
        const std::string file = files[next];
        for (const auto& line : logical_lines(read_text_file(file).value_or(""))) {
            auto parts = words(line);
            if (parts.empty()) continue;
            if (parts[0].ends_with("spank_sjoule.so")) parts.insert(parts.begin(), "");
            if (parts.size() < 2) continue;
            if (parts[0] == "include") {
                const auto more =
                    matching((parts[1].starts_with('/') ? "" : parent_of(file) + "/") + std::string{parts[1]});
                files.insert(files.end(), more.begin(), more.end());
            } else if (parts[1].ends_with("spank_sjoule.so")) {
                listings.push_back({file, {parts.begin(), parts.end()}});
            }
        }
    }
    return listings;
}

std::string locate(const std::string& plugin, const std::string& plugin_dirs) {
    if (plugin.starts_with('/')) return plugin;
    for (const auto folder : split(plugin_dirs, ':')) {
        if (std::string path = fmt::format("{}/{}", folder, plugin); exists(path)) return path;
    }
    return {};
}

// Slurm loads a plugin only if it was built for the same major release, such as 22.05.
Finding check_release(const std::string& path, const std::string& slurm_version) {
    // Only the RPM has that command, and with it that file.
    const std::string rebuild = exists(path.substr(0, path.rfind('/') + 1) + "libsjoule-hooks.so")
                                    ? "Run sjoule-plugin pick or sjoule-plugin build, and restart slurmd."
                                    : "Build sjoule against this Slurm's headers, install it here, and restart slurmd.";
    // It stays loaded, since the C++ library within it leaks when it is unloaded.
    void* const plugin = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (plugin == nullptr) return Finding::problem(check, fmt::format("it cannot be loaded: {}", dlerror()), rebuild);
    const auto* number = static_cast<const std::uint32_t*>(dlsym(plugin, "plugin_version"));
    if (number == nullptr) return Finding::problem(check, path + " is not a Slurm plugin", rebuild);
    const std::string release = fmt::format("{}.{:02}", *number >> 16U, *number >> 8U & 0xffU);
    if (slurm_version.starts_with(release + ".")) {
        return Finding::ok(check, fmt::format("{} is listed, and built for Slurm {}", path, release));
    }
    return Finding::problem(
        check, fmt::format("{} was built for Slurm {}, and this is {}", path, release, slurm_version), rebuild);
}

void check_arguments(const Listing& listing, const std::string& run_dir, Findings& findings) {
    spank::Options options;
    for (std::size_t i = 2; i < listing.words.size(); ++i) {
        if (const auto taken = options.take_site_argument(listing.words[i]); !taken) {
            findings.push_back(Finding::problem(
                check, fmt::format("its argument {} is wrong ({})", listing.words[i], taken.error().message),
                "Correct it in " + listing.file + "."));
        }
    }
    if (access(options.program.c_str(), X_OK) != 0) {
        findings.push_back(
            Finding::problem(check, "it makes reports with " + options.program + ", which cannot be run",
                             "Install sjoule there, or add program=PATH to its line in " + listing.file + "."));
    }
    const std::string config = options.config.empty() ? default_settings_file : options.config;
    struct stat status{};
    if (stat(config.c_str(), &status) == 0 ? (status.st_mode & S_IROTH) == 0 : !options.config.empty()) {
        findings.push_back(Finding::problem(check, "users cannot read " + config + ", so their jobs get no report",
                                            "See that it exists, and run: chmod a+r " + config));
    }
    if (options.run_dir != run_dir) {
        findings.push_back(Finding::problem(
            check, fmt::format("it looks for the agent in {}, and agent.run_dir is {}", options.run_dir, run_dir),
            fmt::format("Add run_dir={} to its line in {}.", run_dir, listing.file)));
    }
}

}  // namespace

Findings check_plugin(const PluginSetting& setting) {
    const auto listings = find_listings(setting.plugstack_conf);
    if (listings.empty()) {
        return {
            Finding::problem(check, setting.plugstack_conf + " does not list it, so no job is measured",
                             fmt::format("Add this line there, and restart slurmd: optional {}", installed_plugin))};
    }
    const Listing& listing = listings.front();
    const std::string path = locate(listing.words[1], setting.plugin_dirs);
    Findings findings{path.empty() ? Finding::problem(check, listing.words[1] + " is not in Slurm's PluginDir",
                                                      "Give its whole path in " + listing.file + ".")
                                   : check_release(path, setting.slurm_version)};
    if (listings.size() > 1) {
        findings.push_back(Finding::problem(check, "it is listed more than once",
                                            "Keep one line. The second is in " + listings[1].file + "."));
    }
    if (listing.words[0] != "optional") {
        findings.push_back(Finding::problem(check,
                                            listing.words[0] == "required"
                                                ? "it is required, so no job would start without it"
                                                : "Slurm passes over its line, for want of a keyword",
                                            "Begin that line with optional in " + listing.file + "."));
    }
    check_arguments(listing, setting.run_dir, findings);
    return findings;
}

}  // namespace sjoule
