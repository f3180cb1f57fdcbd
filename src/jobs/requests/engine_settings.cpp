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

// Snakemake runs as many of a group's jobs side by side as its resources allow, and asks for their sum.
constexpr std::string_view snakemake_turns =
    R"(# The jobs of a group take turns, so the group asks for the CPUs and memory of one job, and the time of all.
# --resources on the command line would turn that off, so add your own resources to this list.
resources:
  - turn=1
set-resource-scopes:
  - turn=local
)";

constexpr std::int64_t most_tasks_in_an_array = 100;

// One part of a request, for the first attempt and for the second.
struct Setting {
    std::int64_t first;
    std::int64_t retry;
};

// A request that stays is stated too, because it may have come from the settings that these replace.
std::optional<Setting> setting_for(Count suggested, Count retry, Count asked, bool may_repeat, std::int64_t unit) {
    if (suggested.value_or(0) <= 0 || (suggested == asked && !may_repeat)) return std::nullopt;
    return Setting{divide_up(*suggested, unit), divide_up(*std::max(retry, suggested), unit)};
}

// Slurm may give a job more CPUs than it has threads, and a program that is told to use them all needs more memory.
bool may_repeat_cpus(const Suggestion& suggested) {
    const std::int64_t cpus = suggested.asked_cpus.value_or(0);
    if (cpus <= 0 || suggested.completed_jobs.value_or(0) == 0 || suggested.retry_cpus > cpus) return false;
    if (!suggested.busy_cpus) return cpus == 1;
    return cpus <= 2 || !rules::looks_like_one_thread_a_core(*suggested.busy_cpus / static_cast<double>(cpus), cpus);
}

// In MiB, minutes and CPUs.
struct RuleSettings {
    explicit RuleSettings(const Suggestion& suggested)
        : memory{setting_for(suggested.memory_bytes, suggested.retry_memory_bytes, suggested.asked_memory_bytes,
                             suggested.completed_jobs > 0 && suggested.memory_option != "--mem-per-gpu",
                             bytes_per_mib)},
          time{setting_for(suggested.time_seconds, suggested.retry_time_seconds, suggested.asked_time_seconds,
                           suggested.completed_jobs > 0, 60)},
          cpus{setting_for(suggested.cpus, suggested.retry_cpus, suggested.asked_cpus, may_repeat_cpus(suggested), 1)} {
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

// The comments at the top. Each sentence is said once, however many rules it is about.
class Notes {
public:
    Notes(std::string_view mark, std::string_view rules_word) : mark_{mark}, rules_word_{rules_word} {}

    void add(const std::string& rule, const std::string& sentence) {
        auto note = std::ranges::find(notes_, sentence, &Note::sentence);
        if (note == notes_.end()) note = notes_.insert(note, Note{sentence, {}});
        note->rules.push_back(rule);
    }

    void add_those_of(const RuleSuggestion& rule, bool has_plain_name) {
        if (rule.rule.starts_with(group_prefix)) {
            add(rule.rule, "A group runs several rules in one job, so it gets no setting.");
        } else if (rule.rule.empty()) {
            add("Unknown", "Jobs whose rule is unknown get no setting.");
        } else if (!has_plain_name) {
            add(rule.rule, "This is not a plain name, so it gets no setting.");
        } else {
            for (const std::string& sentence : rule.suggested.notes) add(rule.rule, sentence);
        }
    }

    [[nodiscard]] std::string text() const {
        std::string text;
        bool omits_names = false;
        for (const auto& [sentence, rules] : notes_) {
            std::string names;
            for (const std::string& rule : rules) names += (names.empty() ? "" : ", ") + rule;
            if (rules.size() > 3 && names.size() > 80) {
                names = fmt::format("{} {}", rules.size(), rules_word_);
                omits_names = true;
            }
            text += comment_line(mark_, fmt::format("{}: {}", names, sentence));
        }
        if (omits_names) text += comment_line(mark_, "With --format json, each one has its own notes.");
        return text;
    }

private:
    struct Note {
        std::string sentence;
        std::vector<std::string> rules;
    };

    std::string_view mark_;
    std::string_view rules_word_;
    std::vector<Note> notes_;
};

void note_longer_retry(Notes& notes, const RuleSuggestion& rule, const std::optional<Setting>& time) {
    const Count asked = rule.suggested.asked_time_seconds;
    if (time && asked && time->retry > divide_up(*asked, 60))
        notes.add(rule.rule, "A retry asks for more time than the jobs had. Check that the site allows it.");
}

// Under --slurm, a rule's mem_mb_per_cpu wins over mem_mb, and fewer threads would then get less memory.
std::optional<Setting> memory_for_each_cpu(const Suggestion& suggested, const RuleSettings& settings) {
    const bool may_be_by_cpu =
        suggested.memory_option ? suggested.memory_option == "--mem-per-cpu" : settings.cpus.has_value();
    if (!may_be_by_cpu || !settings.memory || suggested.nodes > 1) return std::nullopt;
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

// The lists of a profile, and its comments.
struct Profile {
    Notes notes{"#", "rules"};
    std::string resources;
    std::string threads;
    std::string groups;
    std::string components;

    void add(const RuleSuggestion& each) {
        const std::string& rule = each.rule;
        const Text& option = each.suggested.memory_option;
        RuleSettings settings{each.suggested};
        const auto by_cpu = memory_for_each_cpu(each.suggested, settings);
        if (!by_cpu && option != "--mem" && option != "DefMemPerNode") settings.cpus.reset();
        if (by_cpu && !option) {
            notes.add(rule,
                      "Accounting does not show whether the jobs used --mem or --mem-per-cpu, so both are set to the "
                      "same total.");
        }
        if (by_cpu && by_cpu->retry <= by_cpu->first)
            notes.add(rule, "A retry has more CPUs, so it gets more memory in all, though no more for each CPU.");
        if (each.group_size > 1) add_group(rule, *each.group_size, settings.time);
        note_longer_retry(notes, each, settings.time);
        resources += snakemake_resource(rule, "mem_mb", settings.memory);
        resources += snakemake_resource(rule, "mem_mb_per_cpu", by_cpu);
        resources += snakemake_resource(rule, "runtime", settings.time);
        if (!settings.cpus) return;
        if (settings.cpus->retry > settings.cpus->first)
            resources += fmt::format("  - {}:retry_cores={}\n", rule, settings.cpus->retry);
        threads += fmt::format("  - {}={}\n", rule, settings.cpus->first);
    }

    void add_group(const std::string& rule, std::int64_t size, std::optional<Setting>& time) {
        if (!time) {
            notes.add(rule, "Its jobs are not grouped, because no one time limit is known to serve each of them.");
            return;
        }
        // The sum of the earlier limits could be more than the site allows.
        time->retry = std::min(time->retry, 2 * time->first);
        resources += fmt::format("  - {}:turn=1\n", rule);
        groups += fmt::format("  - {0}={0}_group\n", rule);
        components += fmt::format("  - {}_group={}\n", rule, size);
    }
};

// A job's name does not show whether an underscore was a colon. Nextflow matches the whole name.
std::string nextflow_selector(std::string_view process) {
    if (process.find(':') != std::string_view::npos) return std::string{process};
    std::string pattern;
    for (const char letter : process) pattern += letter == '_' ? std::string{"[_:]"} : std::string{letter};
    return pattern;
}

// Every task of an array gets the request of the first.
Count array_size(const RuleSuggestion& rule) {
    const Suggestion& suggested = rule.suggested;
    const RuleSettings settings{suggested};
    const bool asked_the_same = suggested.asked_memory_bytes && suggested.asked_time_seconds && suggested.asked_cpus &&
                                suggested.retry_cpus == suggested.asked_cpus;
    if (rule.group_size.value_or(0) < 2 || !asked_the_same || !settings.memory || !settings.time) return std::nullopt;
    return std::min(*rule.group_size, most_tasks_in_an_array);
}

// A selector without a workflow's name also matches a process of that name inside any workflow.
bool would_reach(const RuleSuggestion& rule, const RuleSuggestion& other) {
    if (!other.rule.ends_with(":" + rule.rule) && !other.rule.ends_with("_" + rule.rule)) return false;
    const RuleSettings own{rule.suggested};
    const RuleSettings others{other.suggested};
    if (array_size(rule) && !array_size(other)) return true;
    return (own.memory && !others.memory) || (own.time && !others.time) || (own.cpus && !others.cpus);
}

std::string nextflow_block(std::string_view process, const RuleSettings& settings, Count array) {
    std::string text = fmt::format("    withName: '{}' {{\n", nextflow_selector(process));
    if (const auto& memory = settings.memory) {
        text += fmt::format("        memory = {{ task.attempt == 1 ? {}.MB : {}.MB * (task.attempt - 1) }}\n",
                            memory->first, memory->retry);
    }
    if (const auto& time = settings.time)
        text += fmt::format("        time = {{ task.attempt == 1 ? {}.min : {}.min }}\n", time->first, time->retry);
    if (const auto& cpus = settings.cpus) {
        text += cpus->retry == cpus->first
                    ? fmt::format("        cpus = {}\n", cpus->first)
                    : fmt::format("        cpus = {{ task.attempt == 1 ? {} : {} }}\n", cpus->first, cpus->retry);
    }
    if (array) text += fmt::format("        array = {}\n", *array);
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
    Profile profile;
    for (const RuleSuggestion& each : rules) {
        const bool has_plain_name = is_rule_name(each.rule, "");
        profile.notes.add_those_of(each, has_plain_name);
        if (has_plain_name) profile.add(each);
    }
    text += profile.notes.text();
    // Snakemake refuses a profile that is not a mapping.
    if (profile.resources.empty() && profile.threads.empty()) return text + "# No request can be set.\n{}\n";
    if (!profile.resources.empty()) text += "set-resources:\n" + profile.resources;
    if (!profile.threads.empty()) text += "set-threads:\n" + profile.threads;
    if (!profile.groups.empty())
        text += fmt::format("groups:\n{}group-components:\n{}{}", profile.groups, profile.components, snakemake_turns);
    return text += snakemake_retry;
}

std::string nextflow_config(const std::vector<RuleSuggestion>& rules, std::string_view run) {
    std::string text = comment_line("//", fmt::format("The requests that sjoule suggests from the run {}.", run));
    text += "// Save this as FILE, and add -c FILE. A task that fails runs again with the larger request.\n";
    Notes notes{"//", "processes"};
    std::string blocks;
    for (const RuleSuggestion& each : rules) {
        const bool has_plain_name = is_rule_name(each.rule, ":");
        notes.add_those_of(each, has_plain_name);
        if (!has_plain_name) continue;
        const Count array = array_size(each);
        if (each.group_size > 1 && !array)
            notes.add(each.rule, "It gets no array, because its tasks are not known to ask for the same.");
        const RuleSettings settings{each.suggested};
        if (settings.is_empty()) continue;
        const auto reached = std::ranges::find_if(rules, [&](const auto& other) { return would_reach(each, other); });
        if (reached != rules.end()) {
            notes.add(each.rule,
                      fmt::format("It gets no setting, because its selector could also match {}.", reached->rule));
            continue;
        }
        if (each.suggested.failed_jobs > 0)
            notes.add(each.rule, "If its failures are to be ignored, change 'finish' to 'ignore'.");
        if (array) notes.add(each.rule, "The array setting needs Nextflow 24.04 or later.");
        note_longer_retry(notes, each, settings.time);
        blocks += nextflow_block(each.rule, settings, array);
    }
    text += notes.text();
    return text + (blocks.empty() ? "// No request can be set.\n" : "process {\n" + blocks + "}\n");
}

}  // namespace sjoule
