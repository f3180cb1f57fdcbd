// The parsers of single cells, checked against the project's plainer ones where it has both.
#include <algorithm>

#include "core/model/accounted_job.hpp"
#include "core/model/hostlist.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "require.hpp"
#include "slurm/sacct/realign.hpp"
#include "slurm/sacct/records.hpp"

namespace sjoule::sacct {
namespace {

void compare_hosts(std::string_view text) {
    HostRanges hosts;
    if (!hosts.parse(text) || hosts.count() > 1000) return;
    const auto names = expand_hostlist(text).value();
    auto name = names.begin();
    for (const HostRange& range : hosts.ranges()) {
        for (std::uint32_t number = range.first; number <= range.last; ++number) {
            HostRanges alone;
            require(alone.parse(*name++) && alone.count() == 1, "each name of a list is a list of one host");
            const HostRange& host = alone.ranges().front();
            require(host.stem == range.stem && host.digits == range.digits && host.first == number,
                    "a host is the same alone and in a range");
        }
    }
}

void compare_tasks(std::string_view text) {
    const auto span = span_of_tasks(text);
    const auto tasks = span && span->last ? expand_task_list(text, 1000) : std::nullopt;
    if (tasks) require(tasks->size() == span->count && tasks->back() == span->last, "a task list is counted rightly");
}

void compare_ids(std::string_view text) {
    const RowId id = parse_row_id(text);
    const auto expected = parse_job_id(text);
    if (expected && id.form >= RowId::Form::job) require(id.job == *expected, "a job id is read rightly");
}

void compare_stamps(std::string_view text) {
    const TimeZone utc;
    const Value seconds = StampReader{utc}.read(text).unix_seconds;
    const auto expected = parse_timestamp(std::string{text} + 'Z');
    if (expected && known(seconds)) require(from_unix_seconds(seconds) == *expected, "a time is read rightly");
}

void compare_cells(std::string_view text) {
    Cells cells;
    split_all(text, "|", cells);
    require(text.empty() || cells == split(text, '|'), "every delimiter is found");
}

void try_all(std::string_view text) {
    compare_hosts(text);
    compare_tasks(text);
    compare_ids(text);
    compare_stamps(text);
    compare_cells(text);
    for (const Shape shape : {Shape::state, Shape::duration, Shape::figure, Shape::exit_code}) fits(shape, text);
    Allocation allocation;
    TresUsage usage;
    parse_allocation(text, allocation);
    parse_usage(text, usage);
    asks_for_all_memory(text);
    require(std::max({parse_count(text), parse_joules(text), parse_bytes(text, mebibyte)}) <= enormous,
            "figures stay small enough to add");
}

}  // namespace
}  // namespace sjoule::sacct

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    sjoule::sacct::try_all({data, size});
    return 0;
}
