#pragma once

#include "jobs/requests/earlier_runs.hpp"
#include "jobs/requests/script_diff.hpp"
#include "jobs/requests/sizing.hpp"

namespace sjoule {

// What the script asks for after the changes. Memory is for each node. Empty is unknown, or no limit.
struct ScriptSize {
    Count memory_bytes;
    Count time_seconds;
    Count cpus;
};

struct ScriptAdvice {
    std::string script;  // The path as it was typed.
    std::string name;
    std::vector<std::string> job_ids;
    ScriptSize suggested;
    std::vector<OptionChange> changes;
    std::string diff;
    std::vector<std::string> notes;
    Suggestion runs;  // What the earlier runs asked for and used.
};

// These names are published.
void visit_fields(Is<ScriptSize> auto& size, auto&& field) { SJOULE_FIELDS(size, memory_bytes, time_seconds, cpus); }
void visit_fields(Is<OptionChange> auto& change, auto&& field) { SJOULE_FIELDS(change, option, from, to); }
void visit_fields(Is<ScriptAdvice> auto& advice, auto&& field) {
    SJOULE_FIELDS(advice, script, name, job_ids, suggested, changes, diff, notes, runs);
}

// `sized` is the RequestSizer's result for `runs`. Those may have asked for other memory or time than the script does
// now.
ScriptAdvice advise_script(const BatchScript& script, std::string_view path, std::string_view name,
                           const EarlierRuns& runs, const Suggestion& sized);

// The evidence and then the diff. `patch` skips the text before a diff.
std::string render_script_advice(const ScriptAdvice& advice);

}  // namespace sjoule
