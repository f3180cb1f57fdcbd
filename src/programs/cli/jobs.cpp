#include <fcntl.h>
#include <sys/stat.h>

#include "api/client/history.hpp"
#include "api/json/job_writer.hpp"
#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "output/text/history_text.hpp"
#include "output/text/job_csv.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

struct JobsCall {
    OutputChoice output;
    Selection selection;
    std::string sort = "time";
    std::optional<std::size_t> limit;
    std::optional<double> price_per_kwh;
    bool tasks = false;
    bool arrays = false;
};

constexpr std::size_t usual_rows_of_text = 50;

void write_json_element(TextBuffer& out, const Job& job) {
    out.put(",\n");
    write_json_line(out, job);
}

// As they come, so that a million jobs are never in memory as text.
Result<> write_whole_jobs(const History& history, bool as_json, const TakeText& take) {
    // It waits for the first job, so that a question that fails prints nothing.
    std::string opening = as_json ? "[" : render_csv({job_table({}).columns, {}});
    auto written = history.each_job(as_json ? write_json_element : write_csv_row, [&](std::string_view text) {
        if (text.empty()) return Result<>{};
        if (opening.empty()) return take(text);
        // No comma comes before the first element.
        return take(std::exchange(opening, {}).append(text.substr(as_json ? 1 : 0)));
    });
    if (!written) return written;
    return take(as_json ? opening + "\n]\n" : opening);
}

// A file with no name, in the folder of a regular file. There is none if the folder takes no new file.
Descriptor draft_beside(const std::string& file) {
    struct stat status{};
    if (is_standard_stream(file) || stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
    std::string name = file + ".XXXXXX";
    Descriptor draft{mkostemp(name.data(), O_CLOEXEC)};
    if (draft) unlink(name.c_str());
    return draft;
}

// An export that stops early would look whole. So a file gets the jobs only when all have come. They are copied and
// not renamed, so that the file keeps its links and its rights.
Result<> export_jobs(const History& history, const OutputChoice& choice, const Output& output) {
    const Descriptor draft = draft_beside(choice.file);
    auto written = write_whole_jobs(history, choice.format == "json", [&](std::string_view text) -> Result<> {
        if (!draft) return output.write_text(text);
        return write_all(draft.get(), text) ? Result<>{} : fail(system_error("cannot write " + choice.file));
    });
    std::string piece(draft ? bytes_per_mib : 0, '\0');
    for (off_t done = 0; written && draft;) {
        const ssize_t count = pread(draft.get(), piece.data(), piece.size(), done);
        if (count < 0) return fail(system_error("cannot write " + choice.file));
        if (count == 0) break;
        written = output.write_text({piece.data(), static_cast<std::size_t>(count)});
        done += count;
    }
    return written;
}

int run_jobs(const JobsCall& call, const Settings& settings) {
    auto query = query_of(call.selection);
    if (!query) return report_failure(query.error(), exit_wrong_call);
    const bool as_text = call.output.format == "text";
    const bool whole = !as_text && !call.arrays;
    query->order = named<JobOrder>(order_names, call.sort).value_or(JobOrder::time);
    query->price_per_kwh = call.price_per_kwh;
    query->most_jobs = call.limit.value_or(as_text && !call.arrays ? usual_rows_of_text : 0);
    query->fold_arrays = call.arrays || (!call.tasks && query->filter.ids.empty());

    const auto output = Output::open(call.output);
    if (!output) return report_failure(output.error());
    const Detail whole_detail = call.output.format == "json" ? Detail::whole_jobs : Detail::csv_rows;
    const auto history = History::open(call.selection.dump, *query, whole ? whole_detail : Detail::names, settings);
    if (!history) return report_failure(history.error());
    if (whole) return exit_status(export_jobs(*history, call.output, *output));
    return exit_status(history->list().and_then([&](JobList list) {
        if (!as_text) return output->write(arrays_table(list));
        if (call.arrays) {
            std::erase_if(list.rows, [](const JobRow& row) { return !row.array; });
            list.total = {};
            for (const ArraySummary& array : list.arrays) list.total.add(array.tally);
        }
        return output->write_text(render_job_list(list, output->style(), query->zone));
    }));
}

}  // namespace

Action jobs_command(CommandLine line) {
    const auto call = std::make_shared<JobsCall>();
    line.option("JOB", "", &call->selection.jobs, "Only these. An array's number lists its tasks").split_at_commas();
    add_output_options(line, call->output);
    add_selection(line, call->selection, "All, or with no hub 30d, by default");
    add_price(line, call->price_per_kwh);
    line.choice("--sort", call->sort, {"time", "energy", "waste"}, "time by default");
    line.option("--limit", "N", &call->limit,
                "At most this many; 0 is all. Text shows the latest 50 by default. JSON and CSV begin with the oldest")
        .range(0, largest_count);
    const Option tasks = line.flag("--tasks", call->tasks, "List arrays' tasks one by one, as JSON and CSV always do");
    line.flag("--arrays", call->arrays, "Give a row for each array instead, with its spread and outliers")
        .excludes(tasks);
    line.footer("Example: sjoule jobs --since 7d --below cpu=50% --sort waste");
    return action_of(line, call, run_jobs, &call->selection.dump);
}

}  // namespace sjoule
