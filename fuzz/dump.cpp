// Whole dumps, in any form. The length of the input picks the options.
#include <algorithm>

#include "core/model/text.hpp"
#include "require.hpp"
#include "slurm/sacct/reader.hpp"

namespace sjoule {
namespace {

DumpOptions options_for(std::size_t choice) {
    DumpOptions options;
    options.zone = {3600, {{1711846800, 7200}, {1729990800, 3600}}};
    options.most_steps_kept = choice % 3;
    if (choice % 16 == 1) options.delimiter = "|#";
    if (choice % 16 == 2) options.columns = {"JobID", "JobName", "State", "Elapsed"};
    return options;
}

void check(const AccountedJob& job, const AccountedHistory& history) {
    require(job.id.number > 0 && job.tasks > 0, "a job has an id and a task");
    require(job.ran || (!job.start && !job.joules && !job.cpu_milliseconds), "a job that never ran used nothing");
    require(job.joules.value_or(1) > 0 && !(job.joules && job.energy_rejected), "energy is positive, or rejected");
    require(job.peak_bytes.value_or(1) > 0 && job.allocated_bytes.value_or(1) > 0, "memory is positive");
    require(job.cpu_milliseconds.value_or(0) >= 0, "CPU time is not negative");
    require(!job.step_list || *job.step_list < history.step_lists.size(), "a job's steps exist");
}

void read_whole_and_in_pieces(std::string_view text) {
    const DumpOptions options = options_for(text.size());
    std::int64_t complaints = 0;
    const auto whole = read_sacct(text, options, [&](std::int64_t line, const std::string& cause) {
        require(line >= 1 && cause.size() < 2000 && printable(cause) == cause, "a complaint is short and printable");
        ++complaints;
    });
    const ReadBytes dribble = [rest = text](std::span<char> buffer) mutable -> Result<std::size_t> {
        const std::size_t count = rest.copy(buffer.data(), std::min<std::size_t>(buffer.size(), 7));
        rest.remove_prefix(count);
        return count;
    };
    const auto in_pieces = read_sacct(dribble, options, {});
    require(whole.has_value() == in_pieces.has_value(), "how the bytes arrive does not decide success");
    if (!whole) {
        require(printable(whole.error().message) == whole.error().message, "an error is printable");
        return;
    }
    require(whole->skipped_rows <= complaints, "every skipped row is reported");
    require(whole->jobs == in_pieces->jobs, "how the bytes arrive does not change the jobs");
    for (const AccountedJob& job : whole->jobs) check(job, *whole);
}

}  // namespace
}  // namespace sjoule

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    sjoule::read_whole_and_in_pieces({data, size});
    return 0;
}
