#include "measure/node/phase_log.hpp"

#include <algorithm>

namespace sjoule {
namespace {

constexpr std::size_t most_marking_tasks = 4096;

PhaseMark between_readings(PhaseMark mark, const PhaseMark& before, const PhaseMark& after) {
    mark.at = std::clamp(mark.at, std::min(before.at, after.at), after.at);
    mark.since_reading = mark.at - before.at;
    mark.until_reading = after.at - mark.at;
    const double share = after.at > before.at ? to_seconds(mark.since_reading) / to_seconds(after.at - before.at) : 1;
    const auto along = [&](std::int64_t from, std::int64_t to) -> std::int64_t {
        return from + std::llround(share * static_cast<double>(to - from));
    };
    const auto time = [&](Duration from, Duration to) { return Duration{along(from.count(), to.count())}; };
    const auto each_known = [&](auto& into, const auto& from, const auto& to) {
        for (std::size_t i = 0; i < into.size(); ++i) {
            if (to.at(i)) into.at(i) = {along(from.at(i).value_or(Microjoules{}).value, to.at(i)->value)};
        }
    };
    each_known(mark.energy.by_part, before.energy.by_part, after.energy.by_part);
    each_known(mark.energy.by_quality, before.energy.by_quality, after.energy.by_quality);
    mark.energy.held = {along(before.energy.held.value, after.energy.held.value)};
    mark.energy.covered = time(before.energy.covered, after.energy.covered);
    mark.energy.covered_whole = time(before.energy.covered_whole, after.energy.covered_whole);
    mark.suspended = time(before.suspended, after.suspended);
    mark.gpu_busy = time(before.gpu_busy, after.gpu_busy);
    mark.gpu_watched = time(before.gpu_watched, after.gpu_watched);
    return mark;
}

}  // namespace

const PhaseMark& PhaseLog::mark_at(std::size_t index) const {
    return index < usage_.marks.size() ? usage_.marks[index] : waiting_.at(index - usage_.marks.size());
}

// A batch script's repeat may end a phase that one of its steps began on another node, where this agent cannot see.
bool PhaseLog::repeats_own_phase(const Mark& mark, std::size_t passed) const {
    if (passed == 0 || mark_at(passed - 1).name != mark.phase || mark_at(passed - 1).step != mark.step) return false;
    const bool is_script = mark.step.empty() && usage_.job_node_count > 1;
    return !is_script && mark_at(size() - 1).step == mark.step;
}

bool PhaseLog::add(const Mark& mark, WallTime at) {
    if (size() > most_phase_marks) return false;
    if (passed_.size() >= most_marking_tasks) forget_tasks();
    std::size_t& passed = passed_.try_emplace({mark.step, mark.rank}, passed_by_new_tasks_).first->second;
    // A task that is behind the others of its step sends marks that have been made already.
    for (std::size_t index = passed; index < size(); ++index) {
        if (mark_at(index).step != mark.step || mark_at(index).name != mark.phase) continue;
        passed = index + 1;
        return false;
    }
    if (repeats_own_phase(mark, passed)) return false;
    if (size() > 0) at = std::max(at, mark_at(size() - 1).at);
    waiting_.push_back({size() < most_phase_marks ? mark.phase : std::string{overflow_phase_name}, mark.step, at});
    passed = size();
    return true;
}

void PhaseLog::publish(const PhaseMark& before) {
    if (waiting_.empty()) return;
    const PhaseMark after = totals_of(usage_);
    auto mark = waiting_.begin();
    for (; mark != waiting_.end() && (mark->at <= after.at || usage_.ended); ++mark)
        usage_.marks.push_back(between_readings(std::move(*mark), before, after));
    waiting_.erase(waiting_.begin(), mark);
}

void PhaseLog::forget_tasks() {
    passed_.clear();
    passed_by_new_tasks_ = size();
}

}  // namespace sjoule
