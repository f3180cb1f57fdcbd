#include "jobs/requests/engine_settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/text.hpp"
#include "jobs/advice/requests.hpp"

namespace sjoule {
namespace {

using rules::divide_up;

// Snakemake 7 takes only numbers in set-resources. A default resource may be a Python expression, but it does not
// override a rule and is not told its rule. So this one finds the rule among its callers, and turns each number that
// has a retry_ number beside it into a function of the attempt.
// Inside a job, versions 8 and 9 work out the resources only once, so that result must be corrected too. Most have it
// in `resources`. Later ones take the name from each value, so the retry_ entry, which comes later, gets the function.
// Version 7 allows no equals sign here, and passes the text through a shell in double quotes.
constexpr std::string_view snakemake_retry =
    R"(# A failed job runs again with its rule's retry_ values. The expression below does that, and needs no editing.
# --default-resources on the command line would turn it off, so add your own default resources to this list.
retries: 1
default-resources:
  - >-
    sjoule_retry=0 * len([(own.__setitem__(name, size), own.__setitem__(key, own[name]),
    frame.f_locals.get('resources', dict()).__setitem__(name, size(None, attempt)))
    for frame, line in __import__('traceback').walk_stack(None) if frame.f_code.co_name in ['expand_resources']
    for own in [frame.f_locals['self'].resources]
    for name in ['mem_mb', 'mem_mb_per_cpu', 'runtime', '_cores'] for key in ['retry_' + name.strip('_')]
    if name in own and key in own
    for first, retry in [[getattr(own[each], 'raw', own[each]) for each in [name, key]]]
    if isinstance(first, int) and isinstance(retry, int)
    for size in [(lambda first, retry, grows: lambda wildcards, attempt:
    first if attempt < 2 else retry * (attempt - 1 if grows else 1))(first, retry, 'mem' in name)]])
)";

// One part of a request that is to change.
struct Setting {
    std::int64_t first;
    std::int64_t retry;
};

// A request that stays is left to the workflow, which may work it out for each job.
std::optional<Setting> setting_for(Count suggested, Count retry, Count asked, std::int64_t unit) {
    if (suggested.value_or(0) <= 0 || suggested == asked) return std::nullopt;
    return Setting{divide_up(*suggested, unit), divide_up(*std::max(retry, suggested), unit)};
}

// In MiB, minutes and CPUs.
struct RuleSettings {
    explicit RuleSettings(const Suggestion& suggested)
        : memory{setting_for(suggested.memory_bytes, suggested.retry_memory_bytes, suggested.asked_memory_bytes,
                             bytes_per_mib)},
          time{setting_for(suggested.time_seconds, suggested.retry_time_seconds, suggested.asked_time_seconds, 60)},
          cpus{setting_for(suggested.cpus, suggested.retry_cpus, suggested.asked_cpus, 1)} {
        // An engine counts the CPUs of one task. Memory that the site gives by the CPU would shrink with them.
        if (suggested.tasks > 1 || suggested.nodes > 1 || suggested.memory_option == "DefMemPerCPU") cpus.reset();
    }

    [[nodiscard]] bool is_empty() const { return !memory && !time && !cpus; }

    std::optional<Setting> memory;
    std::optional<Setting> time;
    std::optional<Setting> cpus;
};

// Only these characters reach a setting, so no name can add YAML, Python, Groovy or a pattern of its own.
bool is_rule_name(std::string_view name, std::string_view also_allowed) {
    const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
    const auto is_allowed = [&](char letter) {
        return letter == '_' || is_digit(letter) || (letter >= 'a' && letter <= 'z') ||
               (letter >= 'A' && letter <= 'Z') || also_allowed.find(letter) != std::string_view::npos;
    };
    return !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, is_allowed);
}

// YAML also ends a line at some characters outside ASCII, and Groovy reads a backslash and a "u" even in a comment.
std::string comment_line(std::string_view mark, std::string_view text) {
    std::string line{text};
    std::ranges::replace_if(line, [](char letter) { return letter < ' ' || letter > '~' || letter == '\\'; }, '?');
    return fmt::format("{} {}\n", mark, line);
}

std::string comments_on(const RuleSuggestion& rule, bool has_plain_name, std::string_view mark) {
    if (rule.rule.starts_with(group_prefix))
        return comment_line(mark, rule.rule + ": A group runs several rules in one job, so it gets no setting.");
    if (rule.rule.empty()) return comment_line(mark, "Jobs whose rule is unknown get no setting.");
    if (!has_plain_name) return comment_line(mark, rule.rule + ": This is not a plain name, so it gets no setting.");
    std::string text;
    for (const std::string& note : rule.suggested.notes) text += comment_line(mark, rule.rule + ": " + note);
    return text;
}

// Under --slurm, a rule's mem_mb_per_cpu wins over mem_mb, and fewer threads would then get less memory.
std::optional<Setting> memory_for_each_cpu(const Suggestion& suggested, const RuleSettings& settings) {
    const bool may_be_by_cpu =
        suggested.memory_option ? suggested.memory_option == "--mem-per-cpu" : settings.cpus.has_value();
    if (!may_be_by_cpu || (!settings.memory && !settings.cpus) || !suggested.memory_bytes || suggested.nodes > 1)
        return std::nullopt;
    const std::int64_t cpus = settings.cpus ? settings.cpus->first : suggested.asked_cpus.value_or(0);
    if (cpus <= 0) return std::nullopt;
    const std::int64_t retry_bytes = *std::max(suggested.retry_memory_bytes, suggested.memory_bytes);
    return Setting{divide_up(divide_up(*suggested.memory_bytes, bytes_per_mib), cpus),
                   divide_up(divide_up(retry_bytes, bytes_per_mib), settings.cpus ? settings.cpus->retry : cpus)};
}

std::string snakemake_resource(std::string_view rule, std::string_view name, const std::optional<Setting>& setting) {
    if (!setting) return {};
    return fmt::format("  - {0}:{1}={2}\n  - {0}:retry_{1}={3}\n", rule, name, setting->first, setting->retry);
}

// A job's name does not show whether an underscore was a colon. Nextflow matches the whole name.
std::string nextflow_selector(std::string_view process) {
    if (process.find(':') != std::string_view::npos) return std::string{process};
    std::string pattern;
    for (const char letter : process) pattern += letter == '_' ? std::string{"[_:]"} : std::string{letter};
    return pattern;
}

// A selector without a workflow's name also matches a process of that name inside any workflow.
bool would_reach(const RuleSuggestion& rule, const RuleSuggestion& other) {
    if (!other.rule.ends_with(":" + rule.rule) && !other.rule.ends_with("_" + rule.rule)) return false;
    const RuleSettings own{rule.suggested};
    const RuleSettings others{other.suggested};
    return (own.memory && !others.memory) || (own.time && !others.time) || (own.cpus && !others.cpus);
}

std::string nextflow_block(std::string_view process, const RuleSettings& settings) {
    std::string text = fmt::format("    withName: '{}' {{\n", nextflow_selector(process));
    if (const auto& memory = settings.memory) {
        text += fmt::format("        memory = {{ task.attempt == 1 ? {}.MB : {}.MB * (task.attempt - 1) }}\n",
                            memory->first, memory->retry);
    }
    if (const auto& time = settings.time)
        text += fmt::format("        time = {{ task.attempt == 1 ? {}.min : {}.min }}\n", time->first, time->retry);
    if (const auto& cpus = settings.cpus)
        text += fmt::format("        cpus = {{ task.attempt == 1 ? {} : {} }}\n", cpus->first, cpus->retry);
    // A program that finds too little memory, as Java does, exits with an ordinary status.
    return text +
           "        errorStrategy = { task.attempt == 1 || task.exitStatus in (130..145) ? 'retry' : 'finish' }\n"
           "        maxRetries = 2\n"
           "    }\n";
}

}  // namespace

std::string snakemake_profile(const std::vector<RuleSuggestion>& rules, std::string_view run) {
    std::string text = comment_line("#", fmt::format("The requests that sjoule suggests from the run {}.", run));
    text += "# Save this as DIR/config.yaml, and add --profile DIR. Memory is in MiB, and runtime is in minutes.\n";
    std::string resources;
    std::string threads;
    for (const RuleSuggestion& each : rules) {
        const auto& [rule, suggested] = each;
        const bool has_plain_name = is_rule_name(rule, "");
        text += comments_on(each, has_plain_name, "#");
        if (!has_plain_name) continue;
        RuleSettings settings{suggested};
        const auto by_cpu = memory_for_each_cpu(suggested, settings);
        if (!by_cpu && suggested.memory_option != "--mem" && suggested.memory_option != "DefMemPerNode")
            settings.cpus.reset();
        resources += snakemake_resource(rule, "mem_mb", settings.memory);
        resources += snakemake_resource(rule, "mem_mb_per_cpu", by_cpu);
        resources += snakemake_resource(rule, "runtime", settings.time);
        if (!settings.cpus) continue;
        resources += fmt::format("  - {}:retry_cores={}\n", rule, settings.cpus->retry);
        threads += fmt::format("  - {}={}\n", rule, settings.cpus->first);
    }
    // Snakemake refuses a profile that is not a mapping.
    if (resources.empty()) return text + "# No request needs to change.\n{}\n";
    text += "set-resources:\n" + resources;
    if (!threads.empty()) text += "set-threads:\n" + threads;
    return text += snakemake_retry;
}

std::string nextflow_config(const std::vector<RuleSuggestion>& rules, std::string_view run) {
    std::string text = comment_line("//", fmt::format("The requests that sjoule suggests from the run {}.", run));
    text += "// Save this as FILE, and add -c FILE. A task that fails runs again with the larger request.\n";
    std::string blocks;
    for (const RuleSuggestion& each : rules) {
        const bool has_plain_name = is_rule_name(each.rule, ":");
        text += comments_on(each, has_plain_name, "//");
        const RuleSettings settings{each.suggested};
        if (!has_plain_name || settings.is_empty()) continue;
        const auto reached = std::ranges::find_if(rules, [&](const auto& other) { return would_reach(each, other); });
        if (reached != rules.end()) {
            text += comment_line("//", fmt::format("{}: It gets no setting, because its selector could also match {}.",
                                                   each.rule, reached->rule));
            continue;
        }
        if (each.suggested.failed_jobs > 0)
            text += comment_line("//", each.rule + ": If its failures are to be ignored, change 'finish' to 'ignore'.");
        blocks += nextflow_block(each.rule, settings);
    }
    return text + (blocks.empty() ? "// No request needs to change.\n" : "process {\n" + blocks + "}\n");
}

}  // namespace sjoule
