#include "settings/policy_settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "core/system/file.hpp"
#include "core/system/local_zone.hpp"
#include "policy/decision/emails.hpp"
#include "settings/settings.hpp"
#include "settings/toml_table.hpp"

namespace sjoule {
namespace {

constexpr const char* longest = "366d";

struct DraftRule {
    PolicyRule rule;
    std::optional<PolicyMode> own_mode;
};

template <class Into>
Key mode_key(std::string name, Into& into) {
    return {std::move(name), R"(one of "observe", "noop", "enforce")", [&into](const SettingValue& value) {
                const auto mode = named<PolicyMode>(policy_mode_names, value.text.value_or(""));
                // NOLINTNEXTLINE(bugprone-optional-value-conversion): only some targets are optional.
                if (mode) into = *mode;
                return mode.has_value();
            }};
}

// A duration that may be nothing.
Key wait_key(const std::string& name, std::chrono::seconds& into) {
    Key key = duration_key(name, into, longest);
    key.expected = R"(a duration from "0s" to "366d", with its unit and in quotes)";
    key.accept = [&into, accept = key.accept](const SettingValue& value) {
        into = {};
        return value.text == "0s" || value.text == "0m" || value.text == "0h" || accept(value);
    };
    return key;
}

Key date_key(std::string name, std::optional<WallTime>& into) {
    return {std::move(name), R"(a date such as "2027-03-01", or a time such as "2027-03-01T08:00:00Z")",
            [&into](const SettingValue& value) {
                into = parse_timestamp(value.text.value_or(""));
                if (into && !value.text->ends_with('Z'))
                    *into -= local_time_zone().offset_at(into->time_since_epoch() / 1s) * 1s;
                return into.has_value();
            }};
}

Key threshold_key(Criterion criterion, std::string name, Real& into, std::set<Criterion>& given) {
    const bool is_watts = criterion == Criterion::gpu_watts;
    return {std::move(name),
            is_watts ? "watts from 1 to 5000, or a table of them by model, such as { A100 = 100 }"
                     : "a share above 0 and up to 1, such as 0.1 for 10%",
            [&into, &given, criterion, is_watts](const SettingValue& value) {
                given.insert(criterion);
                into = value.number;
                return is_watts ? into >= 1 && into <= 5000 : into > 0 && into <= 1;
            }};
}

std::vector<Key> rule_keys(DraftRule& draft, std::set<Criterion>& given) {
    PolicyRule& rule = draft.rule;
    const std::string at = "policy.rule.";
    const auto is_name = [](const std::string& text) {
        return !text.empty() && text.size() <= 40 && text != "by-hand" &&
               std::ranges::all_of(text, [](unsigned char letter) {
                   return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
               });
    };
    std::vector<Key> keys{
        checked_text_key(at + "name", "up to 40 letters, digits, dots, dashes or underscores, in quotes", rule.name,
                         is_name),
        mode_key(at + "mode", draft.own_mode),
        {at + "no_gpu", "true",
         [&given](const SettingValue& value) { return value.flag == true && given.insert(Criterion::no_gpu).second; }},
        switch_key(at + "any_gpu", rule.any_gpu),
        duration_key(at + "window", rule.window, longest),
        wait_key(at + "warmup", rule.warmup),
        duration_key(at + "grace", rule.grace, longest),
        list_key(at + "partitions", rule.partitions),
        list_key(at + "qos", rule.qos),
        integer_key(at + "min_nodes", rule.min_nodes, 1'000'000),
        integer_key(at + "min_cpus", rule.min_cpus, 1'000'000),
        integer_key(at + "min_gpus", rule.min_gpus, 1'000'000),
        date_key(at + "starts", rule.starts),
        text_key(at + "remedy", rule.remedy)};
    for (const auto criterion :
         {Criterion::gpu_watts, Criterion::gpu_range, Criterion::gpu_utilization, Criterion::cpu_use})
        keys.push_back(
            threshold_key(criterion, at + std::string{criterion_names.at(index_of(criterion))}, rule.threshold, given));
    return keys;
}

Result<DraftRule> parse_rule(const toml::table& table, const std::string& file) {
    DraftRule draft;
    PolicyRule& rule = draft.rule;
    std::set<Criterion> given;
    std::vector<Key> keys = rule_keys(draft, given);
    std::map<std::string, Real> by_model;
    if (const toml::table* models = table["gpu_watts_below"].as_table(); models != nullptr && !models->empty()) {
        const std::string name = "policy.rule.gpu_watts_below";
        std::erase_if(keys, [&](const Key& key) { return key.name == name; });
        for (const auto& [model, watts] : *models) {
            Real& into = model == "default" ? rule.threshold : by_model[std::string{model.str()}];
            keys.push_back(threshold_key(Criterion::gpu_watts, fmt::format("{}.{}", name, model.str()), into, given));
        }
    }
    if (auto applied = apply_table(table, keys, file, "policy.rule."); !applied) return fail(applied.error());
    const std::string place = fmt::format("{}:{}: policy.rule: ", file, table.source().begin.line);
    if (rule.name.empty()) return fail(place + R"(it needs a name, such as name = "idle-gpu".)");
    if (given.size() != 1)
        return fail(fmt::format("{}{} needs exactly one of {}.", place, rule.name, fmt::join(criterion_names, ", ")));
    rule.criterion = *given.begin();
    if (rule.any_gpu && !rule.is_about_gpus())
        return fail(place + "any_gpu is only for a rule on GPUs' power or utilisation.");
    for (const auto& [model, watts] : by_model) rule.watts_by_model[model] = watts.value_or(0);
    return draft;
}

std::vector<Key> mail_keys(MailSettings& mail) {
    const auto template_key = [&](const char* name, std::string MailTemplates::* which, const char* expected) {
        return checked_text_key(name, expected, mail.warning.*which,
                                [which](const std::string& text) { return is_valid_template(text, which); });
    };
    return {
        path_key("mail.sendmail", mail.sendmail),
        checked_text_key("mail.from", R"(a bare address, such as "hpc@example.org")", mail.from, is_plain_address),
        checked_text_key("mail.domain", R"(a domain, such as "example.org")", mail.domain,
                         [](const std::string& text) { return text.empty() || is_plain_address("a@" + text); }),
        {"mail.lookup", R"(a program's full path and its arguments, such as ["/usr/local/bin/mail-of"])",
         [&mail](const SettingValue& value) {
             mail.lookup = value.texts.value_or(Names{});
             return value.texts && (mail.lookup.empty() || mail.lookup.front().starts_with('/'));
         }},
        list_key("mail.admins", mail.admins),
        text_key("mail.contact", mail.contact),
        checked_text_key("mail.webhook", "an address in quotes that starts with https:// or http://", mail.webhook,
                         [](const std::string& text) { return text.empty() || is_web_address(text); }),
        checked_text_key("mail.webhook_proxy", "an address in quotes that starts with https:// or http://",
                         mail.webhook_proxy,
                         [](const std::string& text) { return text.empty() || is_web_address(text); }),
        choice_key("mail.webhook_format", mail.webhook_format, {"auto", "text", "teams"}),
        duration_key("mail.digest_interval", mail.digest_interval, "7d"),
        switch_key("mail.weekly_advice", mail.weekly_advice),
        template_key("mail.warning.subject", &MailTemplates::subject,
                     "text whose only placeholders are {headline}, {user}, {cluster}, {jobs} and {contact}"),
        template_key("mail.warning.body", &MailTemplates::body,
                     "text with {details}, whose only other placeholders are those of the subject"),
        template_key("mail.warning.job", &MailTemplates::job,
                     "text with {job} and {outcome}, whose only other placeholders are {name}, {rule}, {evidence} and "
                     "{remedy}")};
}

std::vector<Key> policy_keys(Policy& policy) {
    static const Names signals{"", "USR1", "USR2", "TERM", "INT", "HUP", "URG"};
    PolicyExemptions& exempt = policy.exempt;
    std::vector<Key> keys{mode_key("policy.mode", policy.mode),
                          integer_key("policy.max_users_per_hour", policy.max_users_per_hour, 1'000'000),
                          choice_key("policy.signal", policy.signal, signals),
                          duration_key("policy.signal_wait", policy.signal_wait, "24h"),
                          switch_key("policy.admin_comment", policy.admin_comment),
                          list_key("policy.exempt.users", exempt.users),
                          list_key("policy.exempt.accounts", exempt.accounts),
                          list_key("policy.exempt.qos", exempt.qos),
                          list_key("policy.exempt.reservations", exempt.reservations),
                          wait_key("policy.exempt.interactive_time", exempt.interactive_time),
                          list_key("policy.exempt.interactive_partitions", exempt.interactive_partitions),
                          list_key("policy.exempt.interactive_qos", exempt.interactive_qos),
                          {"policy.rule", "tables, each headed [[policy.rule]] with two brackets",
                           [](const SettingValue& value) { return value.is_list_of_tables; }}};
    for (Key& key : mail_keys(policy.mail)) keys.push_back(std::move(key));
    return keys;
}

bool is_policy_table(std::string_view name) { return name == "policy" || name == "mail"; }

// No other program reads policy.toml.
Result<> holds_only_policy(const SettingsFile& file) {
    return parse_toml(file.text, file.name).and_then([&](const toml::table& root) -> Result<> {
        for (const auto& [name, node] : root) {
            if (!is_policy_table(name) && name != "budget")
                return fail(
                    fmt::format("{}:{}: only [policy], [mail] and [budget] count here. Move [{}] to sjoule.toml.",
                                file.name, node.source().begin.line, name.str()));
        }
        return {};
    });
}

Result<> apply_policy_file(const SettingsFile& file, Policy& policy, std::vector<DraftRule>& drafts) {
    auto root = parse_toml(file.text, file.name);
    if (!root) return fail(root.error());
    for (auto entry = root->begin(); entry != root->end();)
        entry = is_policy_table(entry->first) ? std::next(entry) : root->erase(entry);
    if (auto applied = apply_table(*root, policy_keys(policy), file.name); !applied) return applied;
    const toml::array* tables = (*root)["policy"]["rule"].as_array();
    if (tables == nullptr) return {};
    std::set<std::string> names;
    for (const toml::node& table : *tables) {
        auto draft = parse_rule(*table.as_table(), file.name);
        if (!draft) return fail(draft.error());
        if (!names.insert(draft->rule.name).second)
            return fail(fmt::format("{}:{}: policy.rule: another rule is called {}. Give each its own name.", file.name,
                                    table.source().begin.line, draft->rule.name));
        std::erase_if(drafts, [&](const DraftRule& earlier) { return earlier.rule.name == draft->rule.name; });
        drafts.push_back(std::move(*draft));
    }
    return {};
}

}  // namespace

Result<Policy> parse_policy(const std::vector<SettingsFile>& files) {
    Policy policy;
    std::vector<DraftRule> drafts;
    for (const SettingsFile& file : files) {
        if (auto applied = apply_policy_file(file, policy, drafts); !applied) return fail(applied.error());
    }
    for (DraftRule& draft : drafts)
        policy.rules.emplace_back(std::move(draft.rule)).mode = draft.own_mode.value_or(policy.mode);
    for (PolicyRule& rule : policy.rules) {
        if (rule.mode == PolicyMode::enforce && !policy.signal.empty())
            rule.promised_signal = fmt::format(" SIG{} {}", policy.signal, policy.signal_wait.count());
    }
    return policy;
}

Result<std::vector<SettingsFile>> read_hub_files() {
    auto paths = site_settings_files();
    if (!paths) return fail(paths.error());
    const std::string own = parent_of(site_settings_path()) + "/policy.toml";
    const bool has_own = !is_absent(own) && own != site_settings_path();
    if (has_own) paths->push_back(own);
    std::vector<SettingsFile> files;
    // A misspelt table's name must not pass for another program's.
    Settings others;
    for (const std::string& path : *paths) {
        auto text = read_file(path);
        const auto checked = text.and_then([&](const std::string& toml) { return apply_settings(others, toml, path); });
        if (!checked) return fail(checked.error());
        files.push_back({path, std::move(*text)});
    }
    if (const auto alone = has_own ? holds_only_policy(files.back()) : Result<>{}; !alone) return fail(alone.error());
    return files;
}

Result<Policy> load_policy(const std::string& cluster) {
    auto policy = read_hub_files().and_then(parse_policy);
    if (!policy) return policy;
    const MailSettings& mail = policy->mail;
    if ((policy->strictest_mode() > PolicyMode::observe || mail.weekly_advice) && mail.domain.empty() &&
        mail.lookup.empty())
        return fail("the policy would send mail, and has no way to find addresses. Set mail.domain or mail.lookup.");
    if (policy->strictest_mode() == PolicyMode::enforce && cluster.empty())
        return fail(
            "the policy would cancel jobs, and must name its cluster to do so. Set slurm.cluster, and restart the "
            "hub.");
    return policy;
}

}  // namespace sjoule
