#include "jobs/requests/script_advice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "jobs/advice/phrases.hpp"
#include "jobs/advice/requests.hpp"

namespace sjoule {
namespace {

using rules::as_real;

// A change of a tenth or less is within the margin, and not worth an edit.
bool is_worth_lowering(double enough, double now) { return enough < 0.9 * now; }

class ScriptSizer {
public:
    ScriptSizer(const BatchScript& script, const EarlierRuns& runs, const Suggestion& sized, ScriptAdvice& advice)
        : script_{script},
          request_{script.request},
          runs_{runs},
          sized_{sized},
          advice_{advice},
          cpus_{request_.cpus_on(runs.most_nodes)},
          had_cpus_{runs.cpus.value_or(cpus_)} {}

    void run() && {
        if (script_.ignored_directive_line) {
            note(
                fmt::format("sbatch does not read the #SBATCH on line {}, because it is indented or follows a command.",
                            *script_.ignored_directive_line));
        }
        if (script_.sized_step_line) {
            note(fmt::format("CPUs and memory are not lowered, because srun on line {} asks for a size of its own.",
                             *script_.sized_step_line));
        }
        const double slowdown = size_cpus();
        size_memory();
        size_time(slowdown);
    }

private:
    void note(const std::string& sentence) { advice_.notes.push_back(sentence); }
    void change(const std::string& option, const std::string& value) {
        advice_.changes.push_back({option, script_.value_of(option), value});
    }

    // Without --time, the script gets the default that its runs got.
    [[nodiscard]] Count present_seconds() const {
        return request_.seconds ? request_.seconds : sized_.asked_time_seconds;
    }

    [[nodiscard]] Count seconds_to_ask(double slowdown) const {
        if (!sized_.enough_seconds) return std::nullopt;
        // The margin already has 15 minutes for a signal.
        const double signal = request_.signal_seconds > 900 ? as_real(*request_.signal_seconds) : 0;
        const std::int64_t seconds = rules::round_up_seconds(as_real(*sized_.enough_seconds) * slowdown + signal);
        return std::max(seconds, request_.least_seconds.value_or(0));
    }

    // For runs that had more CPUs than the script asks for. Slurm may have given them a whole core or node, or the
    // script may have asked for more then.
    [[nodiscard]] double slowdown_from_runs() const {
        if (had_cpus_ <= cpus_ || script_.value_of("--exclusive")) return 1;
        const bool names_cpus =
            request_.tasks || request_.tasks_per_node || request_.cpus_per_task || request_.cpus_per_gpu;
        if (!sized_.busy_cpus) return names_cpus ? as_real(had_cpus_) / as_real(cpus_) : 1;
        if (!names_cpus && *sized_.busy_cpus <= 1.05 * as_real(cpus_)) return 1;
        return rules::slowdown_on(*sized_.busy_cpus, had_cpus_, cpus_);
    }

    [[nodiscard]] bool can_lower_cpus() const {
        if (!sized_.cpus || sized_.cpus >= cpus_ || had_cpus_ != cpus_ || !request_.cpus_per_task) return false;
        if (script_.sized_step_line || script_.value_of("--exclusive") || request_.gpus_on(1) > 0) return false;
        if (runs_.most_nodes > 1 || sized_.tasks != request_.tasks_on(1)) return false;
        // Memory may follow the CPUs, and the diff must then be able to set it.
        if (request_.memory_option != "--mem" && !(sized_.enough_bytes && present_bytes())) return false;
        const Count now = present_seconds();
        const Count enough = seconds_to_ask(sized_.slowdown);
        if (!now || !enough || !sized_.may_lower_time) return false;
        return *now == 0 || now >= enough ||
               (sized_.asked_time_seconds && now >= sized_.asked_time_seconds && request_.signal_seconds <= 60);
    }

    // It returns how many times longer than its runs the script may take.
    double size_cpus() {
        advice_.suggested.cpus = cpus_;
        if (can_lower_cpus()) {
            advice_.suggested.cpus = sized_.cpus;
            change("--cpus-per-task", std::to_string(rules::divide_up(*sized_.cpus, request_.tasks_on(1))));
            note("If the script gives its program a number of threads, use $SLURM_CPUS_PER_TASK for it.");
            return sized_.slowdown;
        }
        const double slowdown = slowdown_from_runs();
        if (slowdown > 1) {
            note(fmt::format("The runs had {}, and the script asks for {}. The time allows for a slower job.",
                             counted(had_cpus_, "CPU"), format_count(cpus_)));
        }
        return slowdown;
    }

    // Memory that the site gives by the CPU stays so, because each step then keeps a part of its own.
    [[nodiscard]] std::string memory_option() const {
        return request_.memory_option.value_or(sized_.memory_option == "DefMemPerCPU" ? "--mem-per-cpu" : "--mem");
    }

    // How many times each node gets the value of the memory option.
    [[nodiscard]] double units_on_node(std::int64_t cpus) const {
        if (memory_option() == "--mem") return 1;
        const std::int64_t units = memory_option() == "--mem-per-cpu" ? cpus : request_.gpus_on(runs_.most_nodes);
        return std::max(as_real(units) / as_real(runs_.most_nodes), 1.0);
    }

    // For each node. --mem=0 gives all of a node's memory.
    [[nodiscard]] Real present_bytes() const {
        if (request_.memory_bytes > 0) return as_real(*request_.memory_bytes) * units_on_node(had_cpus_);
        return real(sized_.asked_memory_bytes);
    }

    bool can_lower_memory() {
        if (script_.sized_step_line) return false;
        // The whole node is held anyway.
        if (script_.value_of("--exclusive") && request_.memory_bytes.value_or(0) == 0) return false;
        const bool is_fixed =
            runs_.most_nodes == 1 || request_.tasks_per_node || (request_.least_nodes && !request_.tasks);
        if (is_fixed || memory_option() != "--mem") return true;
        note(
            "Memory is not lowered, because Slurm may put more of the tasks on one node. --ntasks-per-node prevents "
            "that.");
        return false;
    }

    void size_memory() {
        const Real now = present_bytes();
        if (!now) return;
        advice_.suggested.memory_bytes = std::llround(std::min(*now, 0x1p60));
        if (!sized_.enough_bytes) return;
        const double enough = as_real(*sized_.enough_bytes);
        const double units = units_on_node(*advice_.suggested.cpus);
        const bool is_too_little = real(sized_.too_little_bytes) >= now || real(sized_.peak_bytes) > now;
        const bool follows_cpus = advice_.suggested.cpus < cpus_ && request_.memory_option != "--mem";
        const double wanted = is_too_little || (sized_.may_lower_memory && enough < *now) ? enough : *now;
        const std::int64_t value = units == 1 ? rules::divide_up(std::llround(wanted), bytes_per_mib) * bytes_per_mib
                                              : rules::round_up_unit_bytes(wanted / units);
        const bool saves = is_worth_lowering(as_real(value) * units_on_node(had_cpus_), *now);
        if (!is_too_little && !follows_cpus && !(saves && can_lower_memory())) return;
        advice_.suggested.memory_bytes = std::llround(as_real(value) * units);
        if (value != request_.memory_bytes) change(memory_option(), rules::memory_value(value));
    }

    void size_time(double slowdown) {
        const Count now = present_seconds();
        const Count enough = seconds_to_ask(slowdown);
        if (now > 0) advice_.suggested.time_seconds = now;
        if (!now || !enough) return;
        const bool is_too_little = *now > 0 && (sized_.too_little_seconds >= now || sized_.longest_seconds > real(now));
        const bool saves = *now == 0 || is_worth_lowering(as_real(*enough), as_real(*now));
        if (!is_too_little && !(saves && sized_.may_lower_time)) return;
        advice_.suggested.time_seconds = enough;
        change("--time", rules::time_value(*enough));
    }

    const BatchScript& script_;
    const ScriptRequest& request_;
    const EarlierRuns& runs_;
    const Suggestion& sized_;
    ScriptAdvice& advice_;
    std::int64_t cpus_;
    std::int64_t had_cpus_;
};

}  // namespace

ScriptAdvice advise_script(const BatchScript& script, std::string_view path, std::string_view name,
                           const EarlierRuns& runs, const Suggestion& sized) {
    ScriptAdvice advice;
    advice.script = path;
    advice.name = name;
    for (const JobId& id : runs.ids) advice.job_ids.push_back(to_string(id));
    advice.runs = sized;
    advice.notes = runs.notes;
    advice.notes.insert(advice.notes.end(), sized.notes.begin(), sized.notes.end());
    ScriptSizer{script, runs, sized, advice}.run();
    advice.diff = script_diff(script, advice.changes, path);
    return advice;
}

std::string render_script_advice(const ScriptAdvice& advice) {
    const Suggestion& runs = advice.runs;
    std::string text = fmt::format("This is based on the earlier jobs named \"{}\"", printable(advice.name));
    text +=
        runs.completed_jobs > 0 ? fmt::format(", of which {} completed.\n", format_count(*runs.completed_jobs)) : ".\n";
    if (runs.longest_seconds) text += fmt::format("The longest ran for {}.\n", format_duration(*runs.longest_seconds));
    // A job that was killed for its memory would have used more.
    const bool may_need_more = runs.too_little_bytes && !runs.may_lower_memory;
    if (runs.peak_bytes)
        text += fmt::format("The largest {} {} of memory{}.\n", may_need_more ? "needed at least" : "used",
                            format_bytes(*runs.peak_bytes), runs.nodes > 1 ? " on a node" : "");
    if (runs.busy_cpus && runs.asked_cpus > 1)
        text += fmt::format("The busiest used {} of its {} CPUs on average.\n", rules::amount(*runs.busy_cpus),
                            *runs.asked_cpus);
    for (const std::string& note : advice.notes) text += printable(note) + '\n';
    if (advice.diff.empty()) return text + "\nNo change is suggested.\n";
    return text + "\nThe script is unchanged. If its next runs are like these, apply this diff with patch.\n\n" +
           advice.diff;
}

}  // namespace sjoule
