#include "jobs/totals/state_options.hpp"

#include "core/model/text.hpp"

namespace sjoule {
namespace {

struct StateCode {
    JobState::Kind state;
    std::string_view code;
};

constexpr std::array<StateCode, 16> state_codes{{{JobState::pending, "pd"},
                                                 {JobState::running, "r"},
                                                 {JobState::suspended, "s"},
                                                 {JobState::completed, "cd"},
                                                 {JobState::cancelled, "ca"},
                                                 {JobState::failed, "f"},
                                                 {JobState::timeout, "to"},
                                                 {JobState::node_fail, "nf"},
                                                 {JobState::preempted, "pr"},
                                                 {JobState::boot_fail, "bf"},
                                                 {JobState::deadline, "dl"},
                                                 {JobState::out_of_memory, "oom"},
                                                 {JobState::requeued, "rq"},
                                                 {JobState::resizing, "rs"},
                                                 {JobState::revoked, "rv"},
                                                 {JobState::completing, "cg"}}};

}  // namespace

Result<JobState> state_option(std::string_view option, std::string_view text) {
    const std::string lower = lower_case(trim(text));
    for (const auto& [state, code] : state_codes) {
        if (lower == code) return state;
    }
    for (std::size_t kind = 0; kind < JobState::names.size(); ++kind) {
        if (lower == lower_case(JobState::names.at(kind))) return static_cast<JobState::Kind>(kind);
    }
    return fail(std::string{option} + ": '" + std::string{text} +
                "' is not one of Slurm's states, such as COMPLETED, FAILED, TIMEOUT or RUNNING.");
}

std::string failed_state_names() {
    std::string list;
    for (const std::string_view name : JobState::names) {
        if (is_failure(JobState::parse(name))) (list += list.empty() ? "" : ",") += name;
    }
    return list;
}

}  // namespace sjoule
