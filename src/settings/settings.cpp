#include "settings/settings.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "model/duration.hpp"
#include "system/file.hpp"
#include "system/identity.hpp"

namespace sjoule {
namespace {

struct Key {
    std::string name;
    std::string expected;
    std::function<bool(const toml::node&)> accept;
};

Key text_key(std::string name, std::string& into) {
    return {std::move(name), "text in quotes", [&into](const toml::node& node) {
                if (node.is_string()) into = node.as_string()->get();
                return node.is_string();
            }};
}

Key path_key(std::string name, std::string& into) {
    return {std::move(name), "a path in quotes that starts with /", [&into](const toml::node& node) {
                if (node.is_string()) into = node.as_string()->get();
                return node.is_string() && into.starts_with('/');
            }};
}

Key https_key(std::string name, std::string& into) {
    return {std::move(name), "an address in quotes that starts with https:// and holds no login",
            [&into](const toml::node& node) {
                into = node.value_exact<std::string>().value_or("?");
                return into.empty() || (into.starts_with("https://") && into.find('@') == std::string::npos);
            }};
}

Key choice_key(std::string name, std::string& into, const std::vector<std::string>& choices) {
    return {std::move(name), fmt::format(R"(one of "{}")", fmt::join(choices, R"(", ")")),
            [&into, choices](const toml::node& node) {
                into = node.value_exact<std::string>().value_or("");
                return std::find(choices.begin(), choices.end(), into) != choices.end();
            }};
}

Key switch_key(std::string name, bool& into) {
    return {std::move(name), "true or false, without quotes", [&into](const toml::node& node) {
                if (node.is_boolean()) into = node.as_boolean()->get();
                return node.is_boolean();
            }};
}

Key list_key(std::string name, std::vector<std::string>& into) {
    return {std::move(name), R"(a list of names, such as ["ada", "lin"])", [&into](const toml::node& node) {
                if (!node.is_array()) return false;
                into.clear();
                for (const auto& element : *node.as_array()) {
                    if (!element.is_string()) return false;
                    into.push_back(element.as_string()->get());
                }
                return true;
            }};
}

Key integer_key(std::string name, int& into, int most) {
    return {std::move(name), fmt::format("a whole number from 1 to {}", most), [&into, most](const toml::node& node) {
                const std::int64_t value = node.is_integer() ? node.as_integer()->get() : 0;
                into = static_cast<int>(value);
                return value >= 1 && value <= most;
            }};
}

Key watts_key(std::string name, std::optional<double>& into) {
    return {std::move(name), "watts as a number from 0 to 5000", [&into](const toml::node& node) {
                into = node.is_number() ? node.value<double>() : std::nullopt;
                return into && *into >= 0 && *into <= 5000;
            }};
}

Key duration_key(std::string name, std::chrono::seconds& into) {
    return {std::move(name), R"(a duration from "1s" to "1h", with its unit and in quotes)",
            [&into](const toml::node& node) {
                const std::string text = node.value_exact<std::string>().value_or("");
                // A bare "10" is minutes to Slurm and seconds to most people.
                const bool bare = text.find_first_not_of("0123456789 ") == std::string::npos;
                into = parse_duration(text).value_or(0s);
                return !bare && into >= 1s && into <= 1h;
            }};
}

std::vector<Key> keys_of(Settings& settings) {
    constexpr int highest_port = 65535;
    std::vector<Key> keys{
        text_key("hub.host", settings.hub.address.host),
        integer_key("hub.http_port", settings.hub.address.http_port, highest_port),
        integer_key("hub.agent_port", settings.hub.agent_port, highest_port),
        text_key("hub.listen", settings.hub.listen),
        text_key("hub.user", settings.hub.user),
        list_key("hub.admins", settings.hub.admins),
        path_key("hub.store", settings.hub.store),
        text_key("agent.node", settings.agent.node),
        integer_key("agent.cores", settings.agent.cores, 65536),
        path_key("agent.run_dir", settings.agent.run_dir),
        path_key("agent.spool", settings.agent.spool),
        integer_key("agent.spool_mib", settings.agent.spool_mib, 65536),
        duration_key("sampling.interval", settings.sampling.interval),
        duration_key("sampling.batch", settings.sampling.batch),
        switch_key("sampling.sm_activity", settings.sampling.sm_activity),
        text_key("slurm.cluster", settings.slurm.cluster),
        duration_key("slurm.refresh", settings.slurm.refresh),
        path_key("slurm.bin_dir", settings.slurm.bin_dir),
        path_key("slurm.gres_conf", settings.slurm.gres_conf),
        path_key("munge.socket", settings.munge_socket),
        watts_key("power.cpu_idle_watts", settings.power.cpu_idle_watts),
        watts_key("power.cpu_peak_watts", settings.power.cpu_peak_watts),
        watts_key("power.dram_idle_watts", settings.power.dram_idle_watts),
        watts_key("power.gpu_idle_watts", settings.power.gpu_idle_watts),
        watts_key("power.gpu_peak_watts", settings.power.gpu_peak_watts),
        watts_key("power.node_idle_watts", settings.power.node_idle_watts),
        duration_key("power.learning_window", settings.power.learning_window),
        switch_key("ipmi.enabled", settings.ipmi.enabled),
        text_key("ipmi.host", settings.ipmi.host),
        text_key("ipmi.user", settings.ipmi.user),
        path_key("ipmi.password_file", settings.ipmi.password_file),
        choice_key("ipmi.privilege", settings.ipmi.privilege, {"user", "operator", "admin"}),
        integer_key("ipmi.cipher_suite", settings.ipmi.cipher_suite, 17),
        text_key("ipmi.sensor", settings.ipmi.sensor),
        switch_key("ipmi.ignore_inactive", settings.ipmi.ignore_inactive),
        duration_key("ipmi.interval", settings.ipmi.interval),
        https_key("redfish.url", settings.redfish.url),
        text_key("redfish.user", settings.redfish.user),
        path_key("redfish.password_file", settings.redfish.password_file),
        path_key("redfish.ca_file", settings.redfish.ca_file),
        text_key("redfish.chassis", settings.redfish.chassis),
        duration_key("redfish.interval", settings.redfish.interval),
    };
    for (auto& [name, hub] : settings.clusters) {
        keys.push_back(text_key("clusters." + name + ".host", hub.host));
        keys.push_back(integer_key("clusters." + name + ".http_port", hub.http_port, highest_port));
    }
    return keys;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j < row.size(); ++j) {
            const std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
            diagonal = std::exchange(row[j], best);
        }
    }
    return row.back();
}

std::string unknown_key_remedy(const std::string& name, const std::vector<Key>& keys) {
    const auto leaf = [](const std::string& key) { return key.substr(key.rfind('.') + 1); };
    const auto distance = [&](const Key& key) {
        return std::min<std::size_t>(edit_distance(name, key.name), leaf(name) == leaf(key.name) ? 3 : 99);
    };
    const auto nearest = std::min_element(keys.begin(), keys.end(),
                                          [&](const Key& a, const Key& b) { return distance(a) < distance(b); });
    if (distance(*nearest) <= 3) return "Did you mean " + nearest->name + "?";
    return "docs/settings.md lists them all.";
}

Result<> apply_table(const toml::table& root, const std::vector<Key>& keys, const std::string& file) {
    std::vector<std::pair<std::string, const toml::table*>> tables{{"", &root}};
    for (std::size_t next = 0; next < tables.size(); ++next) {
        const auto [prefix, table] = tables[next];
        for (const auto& [leaf, node] : *table) {
            const std::string name = prefix + std::string{leaf.str()};
            const auto place = fmt::format("{}:{}: {}", file, leaf.source().begin.line, name);
            const auto key = std::find_if(keys.begin(), keys.end(), [&](const Key& each) { return each.name == name; });
            if (key != keys.end()) {
                if (!key->accept(node)) return fail(fmt::format("{}: expected {}.", place, key->expected));
            } else if (node.is_table()) {
                tables.emplace_back(name + ".", node.as_table());
            } else {
                return fail(fmt::format("{}: no such setting. {}", place, unknown_key_remedy(name, keys)));
            }
        }
    }
    return {};
}

std::string_view line_of(std::string_view text, std::size_t number) {
    for (; number > 1 && text.find('\n') != std::string_view::npos; --number) text.remove_prefix(text.find('\n') + 1);
    return text.substr(0, std::min<std::size_t>(text.find_first_of("=\r\n"), 60));
}

Result<> apply_file(Settings& settings, const std::string& path) {
    return read_file(path).and_then([&](const std::string& text) { return apply_settings(settings, text, path); });
}

}  // namespace

Result<> apply_settings(Settings& settings, std::string_view toml, const std::string& file) {
    if (toml.find('\0') != std::string_view::npos) {
        return fail(file + ":1: this is not UTF-8 text, and may be UTF-16. Save it as UTF-8.");
    }
    toml::table root;
    try {
        root = toml::parse(toml);
    } catch (const toml::parse_error& error) {
        const auto line = error.source().begin.line;
        auto key = line_of(toml, line);
        key = key.substr(0, key.find_last_not_of(" \t") + 1);
        return fail(fmt::format("{}:{}: {}: not valid TOML. {}", file, line, key, error.description()));
    }
    if (const auto* clusters = root["clusters"].as_table()) {
        for (const auto& [name, node] : *clusters) {
            if (node.is_table()) settings.clusters.try_emplace(std::string{name.str()});
        }
    }
    if (auto applied = apply_table(root, keys_of(settings), file); !applied) return applied;

    const PowerSettings& power = settings.power;
    for (const auto& [part, idle, peak] : {std::tuple{"cpu", power.cpu_idle_watts, power.cpu_peak_watts},
                                           std::tuple{"gpu", power.gpu_idle_watts, power.gpu_peak_watts}}) {
        if (!idle || !peak || *idle <= *peak) continue;
        const auto line = root["power"].node()->source().begin.line;
        return fail(
            fmt::format("{0}:{1}: power.{2}_peak_watts: must be at least power.{2}_idle_watts.", file, line, part));
    }
    return {};
}

Result<Settings> load_site_settings() {
    Settings settings;
    settings.agent.node = short_hostname();
    const auto chosen = environment("SJOULE_CONFIG");
    const std::string path = chosen.value_or("/etc/sjoule/sjoule.toml");
    if (chosen || exists(path)) {
        if (auto applied = apply_file(settings, path); !applied) return fail(applied.error());
    }
    const std::string folder = path + ".d/";
    for (const auto& name : list_folder(folder)) {
        if (!name.ends_with(".toml") || name.starts_with('.')) continue;
        if (auto applied = apply_file(settings, folder + name); !applied) return fail(applied.error());
    }
    return settings;
}

Result<Settings> load_user_settings() {
    auto settings = load_site_settings();
    const auto home = environment("HOME");
    if (!settings || !home) return settings;
    const std::string path = *home + "/.config/sjoule/sjoule.toml";
    if (exists(path)) {
        if (auto applied = apply_file(*settings, path); !applied) return fail(applied.error());
    }
    return settings;
}

}  // namespace sjoule
