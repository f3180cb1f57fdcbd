#pragma once

#include <cstdint>
#include <string_view>

namespace sjoule::sacct {

// What a column is read for. Columns that say the same thing share one.
enum class Field : std::uint8_t {
    unused,
    job_id,
    raw_id,
    cluster,
    name,
    user,
    uid,
    account,
    partition,
    state,
    exit_code,
    submit,
    start,
    end,
    elapsed,
    elapsed_seconds,
    suspended,
    limit,
    limit_minutes,
    cpus,
    nodes,
    tasks,
    hostlist,
    allocation,
    request,
    requested_memory,
    cpu_time,
    user_time,
    system_time,
    allocated_cpu_time,
    allocated_cpu_seconds,
    energy,
    energy_joules,
    task_peak,
    usage_in_total,
    usage_in_most,
    usage_in_mean,
    usage_out_total,
    mean_cpu_time,
    mean_peak,
    mean_read,
    mean_write,
    most_read,
    most_write,
    restarts,
    exclusive,
    // A row can do without those from here on.
    submit_line,
    comment,
    wckey,
    folder,
    output_file,
    beyond_last
};

// What its cells look like, which tells where the cells of a row lie when some hold the delimiter.
enum class Shape : std::uint8_t {
    blank,  // Under no name at the header's end.
    id,
    state,
    stamp,
    duration,
    figure,
    exit_code,
    word,
    list,
    tres,
    free_text
};

struct Column {
    std::string_view name;
    Shape shape = Shape::free_text;
    Field field = Field::unused;
};

// Null unless it is one of sacct's, in any case. With `cut`, the beginning of a name is enough if no other shares it.
const Column* find_column(std::string_view name, bool cut);

}  // namespace sjoule::sacct
