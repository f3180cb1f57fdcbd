#pragma once

#include <atomic>

#include "settings/settings.hpp"
#include "slurm/sacct/reader.hpp"

namespace sjoule {

// A whole job lists this many of its steps. All of them count in its figures.
constexpr std::size_t most_listed_steps = 1000;

// Which jobs sacct is to list. With no users, accounts or ids it lists the caller's, or with `all_users` everyone's.
struct SacctQuestion {
    std::string cluster;
    std::vector<JobId> ids;
    std::vector<std::string> users;
    std::vector<std::string> accounts;
    bool all_users = false;
    std::optional<WallTime> since;
    std::optional<WallTime> until;
    // Every column that this Slurm has, since naming one that it lacks is an error. For a few jobs only.
    bool every_column = false;
    bool has_submit_line = true;
};

// One call of sacct, read as it prints, or several if slurmdbd limits the period. `options` says what to keep.
Result<AccountedHistory> ask_sacct(const SlurmSettings& settings, SacctQuestion question, DumpOptions options,
                                   const WarningHandler& warn, const std::atomic<bool>& abandon = false);

}  // namespace sjoule
