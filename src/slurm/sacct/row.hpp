#pragma once

#include "slurm/sacct/row_id.hpp"
#include "slurm/sacct/stamps.hpp"
#include "slurm/sacct/tres.hpp"

namespace sjoule::sacct {

// What the tasks of a step used. Unreadable, not absent, where the dump had a figure that is lost.
struct RowUsage {
    Value task_peak_bytes = absent;
    Value total_peak_bytes = absent;
    Value read_bytes = absent;
    Value write_bytes = absent;
    Value gpu_percent = absent;  // Added up over the tasks.
    Value gpu_task_bytes = absent;
    Value gpu_total_bytes = absent;
    Value cpu_milliseconds = absent;  // By the samples. Some releases have it only here.
    Value joules = absent;
};

// What one row, or one job or step of JSON, says by itself. Its texts last only until the next is read.
struct Row {
    std::int64_t line = 0;
    RowId id;
    Value raw_id = absent;
    std::string_view cluster;
    std::string_view name;
    std::string_view user;
    std::string_view account;
    std::string_view partition;
    std::string_view hostlist;
    std::string_view submit_line;
    std::string_view comment;
    std::string_view wckey;
    std::string_view folder;
    std::string_view output_file;
    State state;
    Stamp submit;
    Stamp start;
    Stamp end;
    Value elapsed_seconds = absent;
    Value suspended_seconds = absent;
    Value limit_seconds = absent;
    Value cpus = absent;
    Value nodes = absent;
    Value tasks = absent;
    Value uid = absent;
    Value restarts = absent;
    Value cpu_milliseconds = absent;
    Value joules = absent;
    ExitCode exit_code;
    MemoryRequest requested_memory;
    Allocation allocation;
    RowUsage usage;
    bool given_nothing = false;  // It says so of its nodes or its resources.
    bool exclusive = false;
    bool asked_for_gpus = false;
    bool from_spreadsheet = false;
    // A bit for each column that only jobs fill, and that this row has filled, or left empty.
    std::uint8_t job_cells_filled = 0;
    std::uint8_t job_cells_empty = 0;
    bool step_cells_filled = false;
};

}  // namespace sjoule::sacct
