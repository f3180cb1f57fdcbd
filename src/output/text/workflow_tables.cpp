#include "core/model/timestamp.hpp"
#include "jobs/workflows/comparison.hpp"
#include "output/text/carbon_text.hpp"
#include "output/text/history_text.hpp"
#include "output/text/row_writer.hpp"
#include "output/text/workflow_text.hpp"

namespace sjoule {
namespace {

void write_sums(RowWriter& row, const JobSums& sums, const SiteSettings& site) {
    const Tally& tally = sums.tally;
    row.cell("jobs", tally.jobs);
    row.cell("failed", sums.failed);
    row.cell("cancelled", sums.cancelled);
    row.cell("unfinished", sums.unfinished);
    row.text("start", sums.start ? Text{format_timestamp(*sums.start)} : std::nullopt);
    row.real("elapsed_seconds", sums.elapsed_seconds());
    row.real("job_seconds", sums.job_seconds);
    row.real("core_hours", tally.core_hours.value());
    row.real("gpu_hours", tally.gpu_hours.value());
    row.whole("joules", tally.joules.value());
    row.text("quality", text_of(tally.weakest_quality()));
    row.text("energy_bound", tally.joules.value() && tally.is_short() ? Text{"lower"} : std::nullopt);
    row.real("carbon_grams", carbon_grams(tally, site));
    row.real("carbon_coverage", tally.intensity.value() ? Real{mean_intensity(tally).basis} : std::nullopt);
    row.real("cost", cost_of(tally, site));
    row.text("currency", currency_of(site));
    row.whole("wasted_joules", tally.wasted_joules.value());
    row.real("cpu_efficiency", cpu_use(tally).shown());
    row.real("memory_efficiency", memory_use(tally).shown());
    row.real("gpu_utilization", mean_gpu_use(tally).shown());
    row.real("work_units", sums.work_units);
    row.real("joules_per_unit", sums.joules_per_unit());
}

void write_run(RowWriter& row, const Run& run) {
    row.cell("id", run.id);
    row.text("engine", run.engine || run.basis != RunBasis::tag ? text_of(run.engine) : Text{"tag"});
    row.cell("basis", std::string{name_of(run.basis)});
    row.text("tag", run.tag);
    row.text("user", run.user);
}

}  // namespace

Table tasks_table(const WorkflowReport& report) {
    return RowWriter::table(report.tasks, [&](RowWriter& row, const TaskRow& task) {
        row.text("name", task.name);
        write_sums(row, task.sums, report.site);
        row.cell("retries", cell_if_known(task.retries));
        row.real("median_seconds", task.median_seconds);
        row.real("longest_seconds", task.longest_seconds);
        row.cell("limit_seconds", cell_if_known(task.limit_seconds));
        row.cell("peak_bytes", cell_if_known(task.peak_bytes));
        row.cell("allocated_bytes", cell_if_known(task.allocated_bytes));
        row.cell("cpus", cell_if_known(task.cpus));
        row.cell("slurm_load", std::string{name_of(task.load.slurm)});
        row.text("file_system_load", text_of(task.load.file_system));
        row.cell("suggested_memory_bytes", cell_if_known(task.suggested.memory_bytes));
        row.cell("suggested_time_seconds", cell_if_known(task.suggested.time_seconds));
        row.cell("suggested_cpus", cell_if_known(task.suggested.cpus));
        row.cell("group_size", cell_if_known(task.group_size));
        row.real("cost_coverage", cost_coverage(task.sums.tally, report.site));
    });
}

Table runs_table(const RunList& list) {
    return RowWriter::table(list.rows, [&](RowWriter& row, const RunRow& run) {
        write_run(row, run.run);
        write_sums(row, run.sums, list.site);
        row.real("cost_coverage", cost_coverage(run.sums.tally, list.site));
    });
}

Table comparison_table(const std::vector<WorkflowReport>& reports) {
    return RowWriter::table(reports, [&](RowWriter& row, const WorkflowReport& report) {
        write_run(row, report.run);
        write_sums(row, report.sums, report.site);
        const auto& [joules, seconds, joules_per_unit] = report.repeats;
        row.cell("repeats", seconds ? Cell{seconds->count} : Cell{});
        row.real("mean_joules", figure_of(report, ComparedFigure::mean_joules));
        row.real("mean_seconds", figure_of(report, ComparedFigure::mean_seconds));
        row.real("deviation_joules", joules ? joules->deviation : Real{});
        row.real("deviation_seconds", seconds ? seconds->deviation : Real{});
        row.real("deviation_joules_per_unit", joules_per_unit ? joules_per_unit->deviation : Real{});
        for (std::size_t i = 0; i < compared_figure_names.size(); ++i) {
            row.real("difference_" + std::string{compared_figure_names.at(i)},
                     relative_difference(reports.front(), report, static_cast<ComparedFigure>(i)));
        }
        row.real("cost_coverage", cost_coverage(report.sums.tally, report.site));
    });
}

}  // namespace sjoule
