#include "settings/settings.hpp"

#include <fmt/format.h>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "core/system/identity.hpp"
#include "jobs/advice/rule.hpp"
#include "jobs/advice/wording.hpp"
#include "settings/carbon_keys.hpp"
#include "settings/keys.hpp"
#include "settings/price_settings.hpp"
#include "settings/save_keys.hpp"
#include "settings/toml_table.hpp"

namespace sjoule {
namespace {

Key wording_key(std::string name, std::string& into) {
    return checked_text_key(
        std::move(name),
        fmt::format("text in quotes whose only placeholders are {{{}}}", fmt::join(rules::placeholder_names, "}, {")),
        into, rules::is_valid_wording);
}

Key link_key(std::string name, std::string& into) {
    return checked_text_key(
        std::move(name), "an address in quotes that starts with https:// or http:// and has no spaces", into,
        [](const std::string& link) {
            return link.empty() ||
                   (is_web_address(link) && link.find(' ') == std::string::npos && printable(link) == link);
        });
}

// advice_keys() gives every rule and threshold an entry. Each job of a list would have to search them all.
void forget_unchanged_rules(AdviceSettings& settings) {
    for (auto& [id, rule] : settings.rules)
        std::erase_if(rule.thresholds, [](const auto& each) { return !each.second; });
    std::erase_if(settings.rules, [](const auto& entry) {
        const RuleSettings& rule = entry.second;
        return rule.enabled && rule.text.empty() && rule.link.empty() && rule.thresholds.empty();
    });
}

std::vector<Key> advice_keys(AdviceSettings& settings) {
    std::vector<Key> keys{duration_key("advice.min_elapsed", settings.min_elapsed, "7d"),
                          duration_key("advice.window", settings.window, "366d"),
                          number_key("advice.min_coverage", settings.min_coverage, 1)};
    for (const rules::RuleSpec& spec : rules::all_rules()) {
        RuleSettings& rule = settings.rules[std::string{spec.id}];
        const auto name = [&](std::string_view leaf) { return fmt::format("advice.{}.{}", spec.id, leaf); };
        keys.push_back(switch_key(name("enabled"), rule.enabled));
        keys.push_back(wording_key(name("text"), rule.text));
        keys.push_back(link_key(name("link"), rule.link));
        for (const rules::Threshold& threshold : spec.thresholds) {
            keys.push_back(
                number_key(name(threshold.name), rule.thresholds[std::string{threshold.name}], threshold.most));
        }
    }
    return keys;
}

Key amount_key(std::string name, Count& into, std::int64_t unit) {
    static constexpr std::int64_t most = 1'000'000;
    return {std::move(name), fmt::format("a whole number from 0 to {}", most),
            [&into, unit](const SettingValue& value) {
                if (value.integer < 0 || value.integer > most) return false;
                into = *value.integer * unit;
                return true;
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
        list_key("hub.readers", settings.hub.readers),
        path_key("hub.store", settings.hub.store),
        duration_key("retention.thin_after", settings.retention.thin_after, "10000d"),
        duration_key("retention.thinned_interval", settings.retention.thinned_interval),
        duration_key("retention.drop_after", settings.retention.drop_after, "10000d"),
        switch_key("portal.enabled", settings.portal.enabled),
        text_key("portal.listen", settings.portal.listen),
        integer_key("portal.port", settings.portal.port, highest_port),
        https_key("portal.url", settings.portal.url),
        duration_key("portal.link_lifetime", settings.portal.link_lifetime),
        duration_key("portal.session_lifetime", settings.portal.session_lifetime, "30d"),
        path_key("portal.proxy_secret_file", settings.portal.proxy_secret_file),
        text_key("portal.user_header", settings.portal.user_header),
        path_key("metrics.token_file", settings.metrics.token_file),
        switch_key("metrics.per_job", settings.metrics.per_job),
        text_key("agent.node", settings.agent.node),
        integer_key("agent.cores", settings.agent.cores, 65536),
        path_key("agent.run_dir", settings.agent.run_dir),
        path_key("agent.spool", settings.agent.spool),
        integer_key("agent.spool_mib", settings.agent.spool_mib, 65536),
        duration_key("sampling.interval", settings.sampling.interval),
        duration_key("sampling.batch", settings.sampling.batch),
        switch_key("sampling.sm_activity", settings.sampling.sm_activity),
        switch_key("files.enabled", settings.files.enabled),
        list_key("files.shared", settings.files.shared),
        list_key("files.local", settings.files.local),
        text_key("slurm.cluster", settings.slurm.cluster),
        duration_key("slurm.refresh", settings.slurm.refresh),
        path_key("slurm.bin_dir", settings.slurm.bin_dir),
        path_key("slurm.gres_conf", settings.slurm.gres_conf),
        path_key("munge.socket", settings.munge_socket),
        text_key("site.name", settings.site.name),
        number_key("site.price_per_kwh", settings.site.price_per_kwh, 1e6),
        text_key("site.currency", settings.site.currency),
        number_key("site.gpu_threshold_watts", settings.site.gpu_threshold_watts, 5000),
        choice_key("accounting.scope", settings.accounting.scope, {"node", "components", "unknown"}),
        number_key("accounting.idle_watts_per_cpu", settings.accounting.idle_watts_per_cpu, 500),
        number_key("accounting.busy_watts_per_cpu", settings.accounting.busy_watts_per_cpu, 500),
        switch_key("accounting.catch_up", settings.accounting.catch_up),
        integer_key("accounting.catch_up_days", settings.accounting.catch_up_days, 3660),
        switch_key("accounting.write_energy", settings.accounting.write_energy),
        watts_key("power.cpu_idle_watts", settings.power.cpu_idle_watts),
        watts_key("power.cpu_peak_watts", settings.power.cpu_peak_watts),
        watts_key("power.dram_idle_watts", settings.power.dram_idle_watts),
        watts_key("power.gpu_idle_watts", settings.power.gpu_idle_watts),
        watts_key("power.gpu_peak_watts", settings.power.gpu_peak_watts),
        watts_key("power.node_idle_watts", settings.power.node_idle_watts),
        duration_key("power.learning_window", settings.power.learning_window),
        duration_key("health.window", settings.health.window, "1d"),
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
        checked_text_key(
            "redfish.pinned_key", R"(a file's full path, or a hash that starts with "sha256//")",
            settings.redfish.pinned_key,
            [](const std::string& key) { return key.empty() || key.starts_with('/') || key.starts_with("sha256//"); }),
        text_key("redfish.chassis", settings.redfish.chassis),
        duration_key("redfish.interval", settings.redfish.interval),
    };
    for (auto& [name, hub] : settings.clusters) {
        keys.push_back(text_key("clusters." + name + ".host", hub.address.host));
        keys.push_back(text_key("clusters." + name + ".user", hub.user));
        keys.push_back(integer_key("clusters." + name + ".http_port", hub.address.http_port, highest_port));
    }
    for (auto& [name, shape] : settings.partitions) {
        keys.push_back(amount_key("partitions." + name + ".cpus_per_node", shape.cpus_per_node, 1));
        keys.push_back(amount_key("partitions." + name + ".gpus_per_node", shape.gpus_per_node, 1));
        keys.push_back(amount_key("partitions." + name + ".threads_per_core", shape.threads_per_core, 1));
        keys.push_back(amount_key("partitions." + name + ".shards_per_gpu", shape.shards_per_gpu, 1));
        keys.push_back(amount_key("partitions." + name + ".memory_gib_per_node", shape.memory_bytes_per_node,
                                  1024 * bytes_per_mib));
    }
    for (Key& key : advice_keys(settings.advice)) keys.push_back(std::move(key));
    for (Key& key : carbon_keys(settings)) keys.push_back(std::move(key));
    for (Key& key : price_keys(settings)) keys.push_back(std::move(key));
    for (Key& key : save_keys(settings.save)) keys.push_back(std::move(key));
    return keys;
}

// [clusters.NAME] and [partitions.NAME] have keys only once their names are known.
void add_named_tables(const toml::table* parent, auto& by_name) {
    if (parent == nullptr) return;
    for (const auto& [name, node] : *parent) {
        if (node.is_table()) by_name.try_emplace(std::string{name.str()});
    }
}

void add_named_values(const toml::table* parent, std::map<std::string, double>& by_name) {
    if (parent == nullptr) return;
    for (const auto& [name, node] : *parent) by_name.try_emplace(std::string{name.str()});
}

Result<> apply_file(Settings& settings, const std::string& path) {
    return read_file(path).and_then([&](const std::string& text) { return apply_settings(settings, text, path); });
}

}  // namespace

Result<> apply_settings(Settings& settings, std::string_view toml, const std::string& file) {
    auto parsed = parse_toml(toml, file);
    if (!parsed) return fail(parsed.error());
    toml::table& root = *parsed;
    // They are the hub's alone, and policy_settings.cpp and budget_settings.cpp read them.
    root.erase("policy");
    root.erase("mail");
    root.erase("budget");
    add_named_tables(root["clusters"].as_table(), settings.clusters);
    add_named_tables(root["partitions"].as_table(), settings.partitions);
    add_named_values(root["save"]["partitions"].as_table(), settings.save.by_partition);
    add_named_values(root["save"]["qos"].as_table(), settings.save.by_qos);
    if (auto applied = apply_table(root, keys_of(settings), file); !applied) return applied;
    forget_unchanged_rules(settings.advice);
    if (auto applied = apply_prices(settings, root, file); !applied) return applied;

    if (root["agent"]["node"]) settings.agent.is_node_set = true;
    if (root["accounting"]["idle_watts_per_cpu"] || root["accounting"]["busy_watts_per_cpu"])
        settings.accounting.watts_are_per_core = false;
    if (settings.accounting.idle_watts_per_cpu > settings.accounting.busy_watts_per_cpu) {
        return fail(fmt::format("{}:{}: accounting.busy_watts_per_cpu: must be at least accounting.idle_watts_per_cpu.",
                                file, root["accounting"].node()->source().begin.line));
    }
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
    const auto paths = site_settings_files();
    if (!paths) return fail(paths.error());
    for (const std::string& path : *paths) {
        if (auto applied = apply_file(settings, path); !applied) return fail(applied.error());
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
