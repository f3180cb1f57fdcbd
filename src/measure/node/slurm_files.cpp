#include "measure/node/slurm_files.hpp"

#include <fmt/core.h>

#include "core/system/bounded_call.hpp"
#include "core/system/file.hpp"
#include "slurm/conf/conf_text.hpp"
#include "slurm/conf/node_conf.hpp"

namespace sjoule {
namespace {

constexpr const char* node_name_file = "/node-name";

}  // namespace

Result<std::optional<std::string>> read_slurm_file(const std::string& name, const std::string& path,
                                                   const std::string& slurm_conf) {
    using Content = Result<std::optional<std::string>>;
    struct File {
        BoundedCall<Content> read;
        std::optional<Content> last;
    };
    static std::map<std::string, File> files;
    File& file = files[fmt::format("{} {} {}", name, path, slurm_conf)];
    const auto read = [name, path, slurm_conf]() -> Content {
        const std::string found = path.empty() ? find_conf(name, slurm_conf) : path;
        if (found.empty()) return std::nullopt;
        return read_conf(found).map([](const std::string& text) { return std::optional{text}; });
    };
    if (auto content = file.read(read, 1s)) file.last = std::move(*content);
    return file.last ? *file.last : fail("reading " + name + " hangs");
}

std::string read_slurm_conf(const std::string& path) {
    return read_slurm_file("slurm.conf", path, "").value_or(std::nullopt).value_or("");
}

Settings with_slurms_node_name(Settings settings) {
    AgentSettings& agent = settings.agent;
    if (agent.is_node_set) return settings;
    const std::string remembered = read_line(agent.run_dir + node_name_file);
    agent.node = !remembered.empty()
                     ? remembered
                     : node_name_of_host(read_slurm_conf(environment("SLURM_CONF").value_or("")), agent.node)
                           .value_or(agent.node);
    return settings;
}

Result<> remember_node_name(const AgentSettings& agent) {
    return replace_file(agent.run_dir + node_name_file, agent.node + "\n", 0644);
}

}  // namespace sjoule
