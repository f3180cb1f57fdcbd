#include "slurm/conf/node_conf.hpp"

#include <algorithm>
#include <set>

#include "core/model/hostlist.hpp"
#include "core/model/text.hpp"
#include "slurm/conf/conf_text.hpp"

namespace sjoule {

std::string conf_value(std::string_view conf, const std::string& lower_case_key) {
    std::string value;
    for (const std::string& line : logical_lines(conf)) {
        const std::string text = lower_case(trim(line));
        if (!text.starts_with(lower_case_key)) continue;
        if (ConfFields fields = parse_conf_fields(text); fields.contains(lower_case_key))
            value = fields[lower_case_key];
    }
    return value;
}

bool is_turned_on(std::string_view conf, const std::string& lower_case_key) {
    const std::string value = conf_value(conf, lower_case_key);
    return value == "yes" || value == "true" || value == "up" || value == "1";
}

bool powers_down_idle_nodes(std::string_view slurm_conf) {
    if (conf_value(slurm_conf, "suspendprogram").empty()) return false;
    // -1, NONE and INFINITE turn it off.
    return std::ranges::any_of(logical_lines(slurm_conf), [](const std::string& line) {
        return parse_integer<std::uint32_t>(parse_conf_fields(line)["suspendtime"]).has_value();
    });
}

std::optional<std::string> node_name_of_host(std::string_view slurm_conf, const std::string& short_hostname) {
    std::set<std::string> matches;
    for (const std::string& line : logical_lines(slurm_conf)) {
        ConfFields fields = parse_conf_fields(line);
        const auto names = expand_hostlist(fields["nodename"]).value_or(std::vector<std::string>{});
        const auto hosts = expand_hostlist(fields["nodehostname"]).value_or(std::vector<std::string>{});
        for (std::size_t i = 0; i < names.size(); ++i) {
            const std::string& host = i < hosts.size() ? hosts[i] : names[i];
            if (host.substr(0, host.find('.')) == short_hostname) matches.insert(names[i]);
        }
    }
    return matches.size() == 1 ? std::optional{*matches.begin()} : std::nullopt;
}

int reserved_cores(std::string_view slurm_conf, const std::string& node, int threads_per_core) {
    // Expanding every line's nodes takes long on a large cluster, and few reserve any cores.
    const std::string text = lower_case(slurm_conf);
    if (text.find("corespeccount") == std::string::npos && text.find("cpuspeclist") == std::string::npos) return 0;
    int reserved = 0;
    for (ConfFields& fields : lines_for_node(slurm_conf, node)) {
        if (!fields.contains("nodename")) continue;
        if (const auto count = parse_integer<int>(fields["corespeccount"])) reserved = *count;
        // These are Slurm's own numbers, in which a core's threads follow each other. A core is reserved whole.
        std::set<int> cores;
        for (const int cpu : parse_index_list(fields["cpuspeclist"]).value_or(std::vector<int>{}))
            cores.insert(cpu / threads_per_core);
        if (!cores.empty()) reserved = static_cast<int>(cores.size());
        // A later DEFAULT is for later nodes.
        if (lower_case(fields["nodename"]) != "default") return reserved;
    }
    return 0;
}

}  // namespace sjoule
