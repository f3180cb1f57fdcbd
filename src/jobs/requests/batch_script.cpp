#include "jobs/requests/batch_script.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/duration.hpp"
#include "core/model/text.hpp"
#include "core/model/text_limits.hpp"

namespace sjoule {
namespace {

constexpr std::string_view blanks = " \t\n\v\f\r";
constexpr std::size_t no_place = std::string_view::npos;

struct KnownOption {
    std::string_view name;
    char letter = 0;
    bool needs_value = true;
};

constexpr auto known_options = std::to_array<KnownOption>({{"--chdir", 'D'},
                                                           {"--cpus-per-gpu"},
                                                           {"--cpus-per-task", 'c'},
                                                           {"--exclusive", 0, false},
                                                           {"--gpus", 'G'},
                                                           {"--gpus-per-node"},
                                                           {"--gpus-per-task"},
                                                           {"--gres"},
                                                           {"--job-name", 'J'},
                                                           {"--mem"},
                                                           {"--mem-per-cpu"},
                                                           {"--mem-per-gpu"},
                                                           {"--nodes", 'N'},
                                                           {"--ntasks", 'n'},
                                                           {"--ntasks-per-node"},
                                                           {"--partition", 'p'},
                                                           {"--signal"},
                                                           {"--time", 't'},
                                                           {"--time-min"}});

tl::unexpected<Error> fail_at(std::size_t line, std::string_view what) {
    return fail(fmt::format("line {}: {}", line + 1, what));
}

// Quotes and backslashes work as in sbatch's get_argument(), which is not quite as in a shell.
Result<> add_words(std::string_view text, std::size_t line, std::size_t at, std::vector<Directive>& found) {
    while ((at = text.find_first_not_of(blanks, at)) != no_place && text[at] != '#') {
        Directive word{"", line, at, at, ""};
        char quote = 0;
        for (; at < text.size() && text[at] != '\n'; ++at) {
            const char letter = text[at];
            if (quote == 0 && (letter == '#' || blanks.find(letter) != no_place)) break;
            if (letter == '\\') {
                if (at + 1 < text.size() && text[at + 1] != '\n') word.value += text[++at];
            } else if (quote == 0 && (letter == '"' || letter == '\'')) {
                quote = letter;
            } else if (letter == quote) {
                quote = 0;
            } else {
                word.value += letter;
            }
        }
        if (quote != 0) return fail_at(line, "a quote is not closed, so sbatch would refuse the script. Close it.");
        // sbatch ends a line at a word that is empty.
        if (word.value.empty()) break;
        word.end = at;
        found.push_back(std::move(word));
    }
    return {};
}

// A long option may be cut short, as long as only one name begins so.
const KnownOption* option_named(std::string_view name) {
    if (name == "--tasks-per-node") name = "--ntasks-per-node";
    for (const KnownOption& option : known_options) {
        if (option.name == name) return &option;
    }
    const auto begins_so = [&](const KnownOption& option) { return option.name.starts_with(name); };
    return std::ranges::count_if(known_options, begins_so) == 1 ? &*std::ranges::find_if(known_options, begins_so)
                                                                : nullptr;
}

const KnownOption* option_with_letter(char letter) {
    for (const KnownOption& option : known_options) {
        if (option.letter == letter) return &option;
    }
    return nullptr;
}

struct OptionWord {
    const KnownOption* known = nullptr;
    std::size_t value_at = no_place;  // Where the value begins, if it is in the same word.
    bool needs_value = false;
};

OptionWord option_in(std::string_view word) {
    if (word.starts_with("--")) {
        const std::size_t equals = word.find('=');
        const KnownOption* known = option_named(word.substr(0, equals));
        return {known, equals == no_place ? no_place : equals + 1, known != nullptr && known->needs_value};
    }
    // These letters take no value, and may come before another letter. The value of -k is optional.
    const std::size_t at = word.find_first_not_of("hHOQsvVW", 1);
    if (at == no_place || word[at] == 'k') return {};
    return {option_with_letter(word[at]), at + 1 < word.size() ? at + 1 : no_place, true};
}

Result<> take_options(const std::vector<Directive>& all_words, BatchScript& script) {
    for (auto word = all_words.begin(); word != all_words.end(); ++word) {
        if (const std::string lower = lower_case(word->value); lower == "hetjob" || lower == "packjob")
            return fail_at(word->line, "sjoule cannot size a heterogeneous job. See each part with sjoule report.");
        if (!word->value.starts_with('-'))
            return fail_at(
                word->line,
                fmt::format("'{}' is not an option, so sbatch would refuse the script. Correct it or remove it.",
                            printable(word->value)));
        const OptionWord option = option_in(word->value);
        const auto next = std::next(word);
        Directive directive = *word;
        if (option.value_at != no_place) {
            directive.prefix = word->value.substr(0, option.value_at);
            directive.value = word->value.substr(option.value_at);
        } else if (option.needs_value && next == all_words.end()) {
            return fail_at(word->line, printable(word->value) + " has no value. Give it one, or remove it.");
        } else if (option.needs_value ||
                   (option.known == nullptr && word->value.starts_with("--") && next != all_words.end() &&
                    next->line == word->line && !next->value.starts_with('-'))) {
            directive = *++word;
        }
        if (option.known != nullptr) script.options[std::string{option.known->name}] = std::move(directive);
    }
    return {};
}

// Slurm's counts are small, and this keeps a product of three of them in range.
Count count_in(std::string_view text) {
    const auto count = parse_integer<std::int64_t>(text);
    return count >= 0 && count <= 2'000'000 ? count : std::nullopt;
}

Count positive_count_in(std::string_view text) { return count_in(text) > 0 ? count_in(text) : std::nullopt; }

// "2", "2-4", "2-8:2" or "1,2,4"
Count least_nodes_in(std::string_view text) { return positive_count_in(text.substr(0, text.find_first_of("-,"))); }
Count most_nodes_in(std::string_view text) {
    text = text.substr(0, text.find(':'));
    return positive_count_in(text.substr(text.find_last_of("-,") + 1));
}

// "2", "a100:2" or "a100:1,v100:1". A type alone is one GPU.
Count gpus_in(std::string_view text) {
    std::int64_t gpus = 0;
    for (const std::string_view part : split(text, ',')) gpus += count_in(part.substr(part.rfind(':') + 1)).value_or(1);
    return gpus;
}

Count gpus_in_gres(std::string_view text) {
    std::int64_t gpus = 0;
    for (const std::string_view part : split(text, ','))
        gpus += part == "gpu" || part.starts_with("gpu:") ? *gpus_in(part) : 0;
    return gpus;
}

// Whole MiB by default, or with a unit such as K, GB or GiB.
Count memory_in(std::string_view text) {
    const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    const std::string unit = digits == text.size() ? "m" : lower_case(text.substr(digits));
    const std::size_t power = std::string_view{"kmgt"}.find(unit.front());
    const auto number = parse_integer<std::int64_t>(text.substr(0, digits));
    if (!number || power == no_place || (unit.size() > 1 && unit.substr(1) != "b" && unit.substr(1) != "ib"))
        return std::nullopt;
    const std::size_t shift = 10 * (power + 1);
    return *number < (std::int64_t{1} << (55 - shift)) ? Count{*number << shift} : std::nullopt;
}

// Slurm rounds a limit up to whole minutes.
Count limit_in(std::string_view text) {
    const std::string lower = lower_case(text);
    if (lower == "unlimited" || lower == "infinite" || lower == "-1") return 0;
    const auto span = text.find_first_not_of("0123456789:-") == no_place ? parse_duration(text) : std::nullopt;
    return span ? Count{std::chrono::seconds{std::chrono::ceil<std::chrono::minutes>(*span)}.count()} : std::nullopt;
}

Count signal_seconds_in(std::string_view text) {
    const std::size_t at = text.find('@');
    return at == no_place ? 60 : count_in(text.substr(at + 1));
}

struct ValueReader {
    std::string_view option;
    Count ScriptRequest::* into;
    Count (*read)(std::string_view);
    std::string_view example;
};

constexpr auto value_readers =
    std::to_array<ValueReader>({{"--nodes", &ScriptRequest::least_nodes, least_nodes_in, "2"},
                                {"--nodes", &ScriptRequest::most_nodes, most_nodes_in, "2"},
                                {"--ntasks", &ScriptRequest::tasks, positive_count_in, "4"},
                                {"--ntasks-per-node", &ScriptRequest::tasks_per_node, positive_count_in, "4"},
                                {"--cpus-per-task", &ScriptRequest::cpus_per_task, positive_count_in, "4"},
                                {"--cpus-per-gpu", &ScriptRequest::cpus_per_gpu, positive_count_in, "4"},
                                {"--gpus", &ScriptRequest::gpus, gpus_in, "2"},
                                {"--gres", &ScriptRequest::gpus_per_node, gpus_in_gres, "gpu:2"},
                                {"--gpus-per-node", &ScriptRequest::gpus_per_node, gpus_in, "2"},
                                {"--gpus-per-task", &ScriptRequest::gpus_per_task, gpus_in, "1"},
                                {"--mem", &ScriptRequest::memory_bytes, memory_in, "1500M or 4G"},
                                {"--mem-per-cpu", &ScriptRequest::memory_bytes, memory_in, "1500M or 4G"},
                                {"--mem-per-gpu", &ScriptRequest::memory_bytes, memory_in, "1500M or 4G"},
                                {"--time", &ScriptRequest::seconds, limit_in, "02:30:00 or 1-12"},
                                {"--time-min", &ScriptRequest::least_seconds, limit_in, "02:30:00 or 1-12"},
                                {"--signal", &ScriptRequest::signal_seconds, signal_seconds_in, "B:USR1@300"}});

Result<> read_values(BatchScript& script) {
    ScriptRequest& request = script.request;
    for (const auto& [option, into, read, example] : value_readers) {
        const auto found = script.options.find(option);
        if (found == script.options.end()) continue;
        const Directive& directive = found->second;
        request.*into = read(directive.value);
        if (!(request.*into))
            return fail_at(directive.line, fmt::format("'{}' is not a value for {}. Give one such as {}.",
                                                       printable(directive.value), option, example));
        if (into != &ScriptRequest::memory_bytes) continue;
        if (request.memory_option)
            return fail_at(directive.line, fmt::format("sbatch refuses {} together with {}. Remove one of them.",
                                                       option, *request.memory_option));
        request.memory_option = option;
    }
    return {};
}

// A size that comes from one of Slurm's variables follows the job's.
bool sizes_a_step(std::string_view line) {
    const auto all = words(line.substr(0, line.find(" #")));
    const auto is_srun = [](std::string_view word) { return word.ends_with("srun"); };
    const auto follows_job = [](std::string_view word) { return word.find("SLURM_") != no_place; };
    for (auto word = std::ranges::find_if(all, is_srun); word != all.end(); ++word) {
        const auto begins = [&](std::string_view start) { return word->starts_with(start); };
        constexpr std::array starts{"-c",      "-n",    "-N",     "-G",     "--cpus-per", "--ntasks",
                                    "--nodes", "--mem", "--gpus", "--gres", "--exact",    "--exclusive"};
        if (std::ranges::none_of(starts, begins) || follows_job(*word)) continue;
        if (word->find('=') != no_place || word + 1 == all.end() || !follows_job(word[1])) return true;
    }
    return false;
}

// A command may go on over several lines.
Count first_sized_step(const std::vector<std::string>& lines) {
    for (std::size_t at = 0; at < lines.size(); ++at) {
        const auto first = static_cast<std::int64_t>(at + 1);
        if (trim(lines[at]).starts_with('#')) continue;
        std::string command = lines[at];
        while (command.ends_with("\\\n") && at + 1 < lines.size())
            command.replace(command.size() - 2, 2, " " + lines[++at]);
        if (sizes_a_step(command)) return first;
    }
    return std::nullopt;
}

}  // namespace

std::int64_t ScriptRequest::tasks_on(std::int64_t nodes) const {
    return tasks.value_or(nodes * tasks_per_node.value_or(1));
}

std::int64_t ScriptRequest::gpus_on(std::int64_t nodes) const {
    return std::max({gpus.value_or(0), nodes * gpus_per_node.value_or(0), tasks_on(nodes) * gpus_per_task.value_or(0)});
}

std::int64_t ScriptRequest::cpus_on(std::int64_t nodes) const {
    return std::max(tasks_on(nodes) * cpus_per_task.value_or(1),
                    std::min<std::int64_t>(gpus_on(nodes), 2'000'000) * cpus_per_gpu.value_or(0));
}

Text BatchScript::value_of(std::string_view option) const {
    const auto found = options.find(option);
    return found == options.end() ? Text{} : found->second.value;
}

Result<BatchScript> parse_batch_script(std::string_view text) {
    if (const auto checked = check_lines(text); !checked) return fail(checked.error());
    BatchScript script;
    for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(script.lines.back().size()))
        script.lines.emplace_back(rest.substr(0, std::min(rest.find('\n'), rest.size()) + 1));
    std::vector<Directive> all_words;
    bool has_passed_command = false;
    for (std::size_t at = 0; at < script.lines.size(); ++at) {
        const std::string_view line = script.lines[at];
        const std::size_t first = line.find_first_not_of(blanks);
        if (first == no_place) continue;
        has_passed_command = has_passed_command || line[first] != '#';
        if (!has_passed_command && line.starts_with("#PBS"))
            return fail_at(at, "sjoule does not read #PBS lines. Write them as #SBATCH lines.");
        const bool is_directive = line.substr(first).starts_with("#SBATCH");
        if (has_passed_command || first > 0) {
            if (is_directive) lower_to(script.ignored_directive_line, Count{static_cast<std::int64_t>(at + 1)});
        } else if (is_directive || line.starts_with("#SLURM")) {
            script.last_directive_line = at;
            if (const auto added = add_words(line, at, is_directive ? 7 : 6, all_words); !added)
                return fail(added.error());
        }
    }
    if (text.find('\0') != no_place || (!text.starts_with("#!") && all_words.empty()))
        return fail("this is not a batch script. Give the text file that you give to sbatch, which begins with #!.");
    script.sized_step_line = first_sized_step(script.lines);
    return take_options(all_words, script).and_then([&] { return read_values(script); }).map([&] {
        return std::move(script);
    });
}

}  // namespace sjoule
