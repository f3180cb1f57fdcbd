#include "slurm/commands/replies.hpp"

#include "core/model/text.hpp"
#include "slurm/sacct/reader.hpp"

namespace sjoule {

Result<std::vector<SlurmJob>> parse_sacct_rows(std::string_view text, const WarningHandler& warn) {
    std::vector<SlurmJob> jobs;
    if (trim(text).empty()) return jobs;
    DumpOptions options;
    options.delimiter = "|";
    for (const std::string_view column : split(sacct_columns, ',')) options.columns.emplace_back(column);
    const auto history = read_sacct(text, options, warn);
    if (!history) return fail(history.error());
    for (const AccountedJob& job : history->jobs) {
        if (!job.raw_id || !job.submit) continue;
        // The reader infers 0 GPUs from the other rows, and that must not replace a count from the queue.
        if (auto& gpus = jobs.emplace_back(as_slurm_job(job)).gpus; gpus == 0) gpus.reset();
    }
    return jobs;
}

Coordinators parse_coordinators(std::string_view text) {
    Coordinators coordinators;
    for (const auto line : split(text, '\n')) {
        const auto cells = split(line, '|');
        if (cells.size() != 2) continue;
        for (const auto account : split(cells[1], ',')) coordinators[std::string{cells[0]}].emplace(account);
    }
    return coordinators;
}

AccountMembers parse_members(std::string_view text) {
    AccountMembers members;
    for (const auto line : split(text, '\n')) {
        // An account's own association has no user.
        if (const auto cells = split(line, '|'); cells.size() == 2 && !cells[1].empty())
            members[std::string{cells[0]}].emplace(cells[1]);
    }
    return members;
}

}  // namespace sjoule
