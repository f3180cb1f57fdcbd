#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "core/model/duration.hpp"
#include "core/model/text.hpp"
#include "slurm/commands/replies.hpp"

namespace sjoule {
namespace {

struct PlainColumn {
    const char* name;
    const char* json_key;
    bool is_number;
};

constexpr auto plain_columns = std::to_array<PlainColumn>({
    {"JobID", "job_id", true},
    {"ArrayJobID", "array_job_id", true},
    {"ArrayTaskID", "array_task_string", false},
    {"HetJobID", "het_job_id", true},
    {"HetJobOffset", "het_job_offset", true},
    {"RestartCnt", "restart_cnt", true},
    {"UserID", "user_id", true},
    {"UserName", "user_name", false},
    {"Account", "account", false},
    {"Partition", "partition", false},
    {"Name", "name", false},
    {"State", "job_state", false},
    {"Reason", "state_reason", false},
    {"SubmitTime", "submit_time", true},
    {"EligibleTime", "eligible_time", true},
    {"StartTime", "start_time", true},
    {"EndTime", "end_time", true},
    {"Deadline", "deadline", true},
    {"TimeLimit", "time_limit", false},
    {"PriorityLong", "priority", true},
    {"NodeList", "nodes", false},
    {"tres-alloc", "tres_alloc_str", false},
    {"OverSubscribe", "shared", false},
    {"Comment", "comment", false},
    {"WCKey", "wckey", false},
    {"WorkDir", "current_working_directory", false},
    {"Command", "command", false},
});

// The row as `squeue --json` would have it.
nlohmann::json entry_of_row(std::span<const std::string_view> cells) {
    nlohmann::json entry;
    for (std::size_t i = 0; i < cells.size(); ++i) {
        const PlainColumn& column = plain_columns.at(i);
        if (!column.is_number) {
            entry[column.json_key] = cells[i] == "(null)" ? "" : cells[i];
        } else if (const auto value = parse_integer<std::int64_t>(trim(cells[i]))) {
            entry[column.json_key] = *value;
        }
    }
    const std::string tasks = entry["array_task_string"];
    const auto task = parse_integer<std::int64_t>(tasks);
    if (task) entry["array_task_id"] = *task;
    if (task || tasks == "N/A") entry.erase("array_task_string");
    if (tasks == "N/A") entry.erase("array_job_id");
    if (const auto mark = tasks.find('%'); mark != std::string::npos)
        entry["array_max_tasks"] = parse_integer<int>(tasks.substr(mark + 1)).value_or(0);
    if (const auto limit = parse_duration(entry["time_limit"].get<std::string>())) entry["time_limit"] = *limit / 1min;
    entry["tres_req_str"] = entry["tres_alloc_str"];
    if (entry["shared"] == "NO") entry["shared"] = "none";
    return entry;
}

}  // namespace

std::string squeue_plain_format(std::string_view cell_end) {
    std::string format;
    for (const PlainColumn& column : plain_columns)
        format += fmt::format("{}{}:{}", format.empty() ? "" : ",", column.name, cell_end);
    return format;
}

Result<std::vector<SlurmJob>> parse_squeue_plain(std::string_view text, std::string_view cell_end) {
    std::string entries;
    std::vector<std::string_view> cells;
    for (auto end = text.find(cell_end); end != std::string_view::npos; end = text.find(cell_end)) {
        cells.push_back(text.substr(0, end));
        text.remove_prefix(end + cell_end.size());
        if (cells.size() < plain_columns.size()) continue;
        if (!entries.empty()) entries += ',';
        entries += entry_of_row(cells).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
        cells.clear();
    }
    if (!cells.empty() || !trim(text).empty()) return fail("squeue printed a row that is not whole");
    auto jobs = parse_squeue_json(R"({"jobs": [)" + entries + "]}");
    if (!jobs) return jobs;
    for (SlurmJob& job : *jobs) job.options.clear();
    return jobs;
}

}  // namespace sjoule
