#pragma once

#include <functional>
#include <span>

#include "core/model/accounted_job.hpp"
#include "core/model/result.hpp"
#include "core/model/time_zone.hpp"
#include "core/system/text_reader.hpp"

namespace sjoule {

struct DumpOptions {
    TimeZone zone;  // That of the times which are written without one.
    bool keep_names = true;
    std::size_t most_steps_kept = 0;  // Of each job. All are summed up, whatever this is.
    // Slurm calls a step by its program's file unless it was given a name, and the store must have no file name.
    bool is_for_store = false;
    std::string delimiter;             // Found from the header, if empty.
    std::vector<std::string> columns;  // For a dump that has no header.
};

// Tells of a row that was skipped, or of a value in it that was left unknown. Lines count from 1.
using WarningHandler = std::function<void(std::int64_t line, const std::string& cause)>;

// Reads sacct's output in any of its forms. It fails only if none of the input can be used.
Result<AccountedHistory> read_sacct(const ReadBytes& read, const DumpOptions& options, const WarningHandler& warn);

Result<AccountedHistory> read_sacct(std::string_view text, const DumpOptions& options, const WarningHandler& warn);

}  // namespace sjoule
