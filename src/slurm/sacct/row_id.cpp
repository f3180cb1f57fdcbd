#include "slurm/sacct/row_id.hpp"

#include <algorithm>
#include <array>

#include "core/model/job_state.hpp"

namespace sjoule::sacct {
namespace {

constexpr Value highest_number = 0xfffffff0;
constexpr std::array<std::string_view, 3> step_names{"batch", "extern", "interactive"};

constexpr Phase phase_in(JobState::Kind state) {
    using enum JobState::Kind;
    if (state == pending) return Phase::waiting;
    for (const auto kind : {requeue_hold, requeue_fed, resv_del_hold, expediting}) {
        if (state == kind) return Phase::untold;
    }
    for (const auto kind : {running, suspended, completing, configuring, stage_out, stopped, signaling}) {
        if (state == kind) return Phase::running;
    }
    return Phase::ended;
}

constexpr auto states = [] {
    std::array<State, JobState::names.size()> all;
    for (std::size_t i = 0; i < all.size(); ++i)
        all[i] = {JobState::names[i], phase_in(static_cast<JobState::Kind>(i))};
    return all;
}();

bool take_number(std::string_view& text, std::uint32_t& number) {
    const Value value = take_digits(text);
    number = static_cast<std::uint32_t>(value);
    return known(value) && value < highest_number;
}

RowId parse_task_range(RowId id, std::string_view list) {
    if (list.ends_with(']')) {
        list.remove_suffix(1);
    } else if (!list.ends_with("...")) {
        return {};
    }
    if (!span_of_tasks(list)) return {};
    id.task_list = list;
    id.form = RowId::Form::job;
    return id;
}

RowId parse_as_written(std::string_view text) {
    RowId id;
    if (!take_number(text, id.job.number) || id.job.number == 0) return {};
    if (take(text, '_')) {
        if (take(text, '[')) return parse_task_range(id, text);
        id.job.kind = JobId::Kind::array_task;
    } else if (take(text, '+')) {
        id.job.kind = JobId::Kind::component;
    }
    if (id.job.kind != JobId::Kind::plain && !take_number(text, id.job.index)) return {};
    id.form = RowId::Form::job;
    if (text.empty()) return id;
    // A spreadsheet takes 123.1 for a number, and may write it with a decimal comma.
    if (!take(text, '.') && !take(text, ',')) return {};
    // No one pads a step's number, so "1,024" and "123,456,789" are jobs whose digits were grouped.
    if (text.size() == 3 && id.job.number < 1000 && text.front() == '0' && is_digit(text[1])) return {};
    const auto step = parse_step_id(text);
    if (!step) return {};
    id.step = *step;
    id.form = RowId::Form::step;
    return id;
}

}  // namespace

[[gnu::flatten]] RowId parse_row_id(std::string_view text) {
    RowId id = parse_as_written(text);
    if (id.form != RowId::Form::malformed || text.empty() || !is_digit(text.front())) return id;
    if (text.back() == '+') return {RowId::Form::cut, {}, {}, {}};
    const bool has_exponent = text.find_first_of("Ee") != std::string_view::npos;
    const Value number = has_exponent ? parse_exact_count(text) : parse_count(text);
    if (number <= 0 || number >= highest_number || text.back() == 'K') return id;
    return {RowId::Form::job, JobId{static_cast<std::uint32_t>(number)}, {}, {}};
}

std::optional<StepId> parse_step_id(std::string_view text) {
    if (text == "batch") return StepId{StepId::Kind::batch};
    if (text == "extern") return StepId{StepId::Kind::external};
    if (text == "+" || text == "TBD") return StepId{};
    const bool cut = text.ends_with('+');
    if (cut) text.remove_suffix(1);
    StepId id{StepId::Kind::numbered};
    if (!text.empty() && is_digit(text.front())) {
        if (!take_number(text, id.number)) return std::nullopt;
        if (cut) id.kind = StepId::Kind::numbered_but_cut;
    } else {
        const auto name = text.substr(0, text.find('+'));
        const auto* found = std::find_if(step_names.begin(), step_names.end(), [&](std::string_view whole) {
            return equal_ignoring_case(name, cut ? whole.substr(0, name.size()) : whole);
        });
        if (found == step_names.end() || name.empty()) return std::nullopt;
        id.kind = static_cast<StepId::Kind>(found - step_names.begin());
        text.remove_prefix(name.size());
    }
    if (take(text, '+') && !(cut && text.empty())) {
        if (!take_number(text, id.component_after)) return std::nullopt;
        ++id.component_after;
    }
    return text.empty() ? std::optional{id} : std::nullopt;
}

std::string to_string(const StepId& id) {
    if (id.kind == StepId::Kind::untold) return {};
    if (id.kind == StepId::Kind::numbered_but_cut) return std::to_string(id.number) + '+';
    const std::string name = id.kind == StepId::Kind::numbered
                                 ? std::to_string(id.number)
                                 : std::string{step_names.at(static_cast<std::size_t>(id.kind))};
    return id.component_after == 0 ? name : name + '+' + std::to_string(id.component_after - 1);
}

std::optional<TaskSpan> span_of_tasks(std::string_view list) {
    if (const auto percent = list.find('%'); percent != std::string_view::npos) {
        std::string_view throttle = list.substr(percent + 1);
        if (!known(take_digits(throttle)) || !throttle.empty()) return std::nullopt;
        list = list.substr(0, percent);
    }
    const bool cut = list.ends_with("...");
    if (cut) {
        if (list.find_first_not_of("0123456789,-:.") != std::string_view::npos) return std::nullopt;
        // The last entry may have lost digits, but names at least one task.
        const auto comma = list.rfind(',');
        if (comma == std::string_view::npos) return TaskSpan{1, std::nullopt};
        list = list.substr(0, comma);
    }
    Value count = cut ? 1 : 0;
    std::uint32_t last = 0;
    do {
        std::uint32_t first = 0;
        std::uint32_t stride = 1;
        if (!take_number(list, first)) return std::nullopt;
        last = first;
        if (take(list, '-') && (!take_number(list, last) || last < first)) return std::nullopt;
        if (take(list, ':') && (!take_number(list, stride) || stride == 0)) return std::nullopt;
        count += (last - first) / stride + 1;
        last -= (last - first) % stride;
    } while (take(list, ','));
    if (!list.empty() || count >= highest_number) return std::nullopt;
    return TaskSpan{static_cast<std::uint32_t>(count), cut ? std::nullopt : std::optional{last}};
}

const State* find_state(std::string_view text) {
    if (text == states.front().word) return states.data();
    if (text.starts_with("CANCELLED by ")) text = text.substr(0, 9);
    for (const State& state : states) {
        if (text == state.word) return &state;
    }
    const auto word = text.substr(0, text.find_first_of(" +"));
    const auto rest = text.substr(word.size());
    const bool cut = rest == "+";
    if (word.empty() || !(rest.empty() || rest.ends_with('+') || equal_ignoring_case(rest.substr(0, 4), " by "))) {
        return nullptr;
    }
    const State* found = nullptr;
    for (const State& state : states) {
        if (!equal_ignoring_case(word, cut ? state.word.substr(0, word.size()) : state.word)) continue;
        if (found != nullptr) return nullptr;
        found = &state;
    }
    return found;
}

bool could_be_state(std::string_view text) {
    return text.size() >= 5 && text.size() <= 32 &&
           text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == std::string_view::npos;
}

}  // namespace sjoule::sacct
