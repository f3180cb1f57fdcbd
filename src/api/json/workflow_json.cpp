#include "api/json/workflow_json.hpp"

#include "api/json/totals_tree.hpp"
#include "jobs/workflows/comparison.hpp"
#include "output/text/carbon_text.hpp"
#include "output/text/history_text.hpp"

namespace sjoule {

// NOLINTBEGIN(misc-use-internal-linkage): templates find these by argument-dependent lookup.
void visit_fields(Is<Run> auto& run, auto&& field) {
    SJOULE_FIELDS(run, id, engine, basis, tag, user, cluster, has_overlap);
}

void visit_fields(Is<JobSums> auto& sums, auto&& field) {
    SJOULE_FIELDS(sums, tally, parts, failed, cancelled, unfinished, running, awaited, start, until, job_seconds,
                  work_units, work_joules);
}

void visit_fields(Is<ServiceLoad> auto& load, auto&& field) {
    SJOULE_FIELDS(load, slurm, file_system, steps, slurm_queries, shared_files);
}

void visit_fields(Is<EnergySpan> auto& span, auto&& field) { SJOULE_FIELDS(span, from, to, joules); }

void visit_fields(Is<TaskRow> auto& task, auto&& field) {
    SJOULE_FIELDS(task, name, engine, sums, retries, median_seconds, longest_seconds, peak_bytes, allocated_bytes,
                  limit_seconds, cpus, load, suggested, group_size, spans);
}

void visit_fields(Is<Concurrency> auto& concurrency, auto&& field) {
    SJOULE_FIELDS(concurrency, peak, mean, slice_seconds, peaks);
}

void visit_fields(Is<Scatter> auto& scatter, auto&& field) {
    SJOULE_FIELDS(scatter, count, mean, deviation, least, most);
}

void visit_fields(Is<Repeats> auto& repeats, auto&& field) { SJOULE_FIELDS(repeats, joules, seconds, joules_per_unit); }

void visit_fields(Is<WorkflowReport> auto& report, auto&& field) {
    SJOULE_FIELDS(report, run, sums, retries, load, tasks, concurrency, repeats, advice, notes, site, intensity_source,
                  hardware);
}

void visit_fields(Is<RunRow> auto& row, auto&& field) { SJOULE_FIELDS(row, run, sums); }

void visit_fields(Is<RunList> auto& list, auto&& field) {
    SJOULE_FIELDS(list, rows, more_rows, site, intensity_source);
}
// NOLINTEND(misc-use-internal-linkage)

namespace {

constexpr int workflow_schema = 1;

// The digits beyond these depend on the order in which jobs were added.
json::Json figure_tree(Real value) { return json::to_tree(rounded(value, 9)); }

CarbonFigures carbon_figures_of(const Tally& tally, const SiteSettings& site, const std::string& source) {
    CarbonFigures carbon;
    carbon.source = known_text(source);
    carbon.embodied_grams = rounded(embodied_grams(tally, site), 9);
    carbon.saved_grams = rounded(saved_grams(tally, site), 9);
    if (carbon.source) carbon.pue = site.pue;
    if (!tally.intensity.value()) return carbon;
    carbon.grams = rounded(carbon_grams(tally, site), 9);
    carbon.mean_intensity = rounded(tally.intensity.value(), 6);
    carbon.basis = tally.kwh_by_forecast > 0 ? IntensityBasis::forecast : IntensityBasis::actual;
    carbon.coverage = rounded(mean_intensity(tally).basis, 4);
    return carbon;
}

json::Json ratio_tree(const Ratio& ratio, const char* name) {
    return {{name, figure_tree(ratio.value)}, {"coverage", figure_tree(ratio.value ? Real{ratio.basis} : Real{})}};
}

void add_sums(json::Json& tree, const JobSums& sums, const SiteSettings& site, const std::string& source) {
    const Tally& tally = sums.tally;
    const auto add = [&](const char* name, const auto& value) { tree[name] = json::to_tree(value); };
    add("jobs", tally.jobs);
    add("failed", sums.failed);
    add("cancelled", sums.cancelled);
    add("unfinished", sums.unfinished);
    add("awaited", sums.awaited);
    add("start", sums.start);
    add("end", sums.unfinished > 0 ? std::nullopt : sums.until);
    add("elapsed_seconds", rounded(sums.elapsed_seconds(), 3));
    add("job_seconds", rounded(sums.job_seconds, 3));
    add("core_hours", rounded(tally.core_hours.value(), 9));
    add("gpu_hours", rounded(tally.gpu_hours.value(), 9));
    add("energy", sums.energy());
    add("energy_bound", tally.joules.value() && tally.is_short() ? Text{"lower"} : Text{});
    add("carbon", carbon_figures_of(tally, site, source));
    add("cost", CostFigures{rounded(cost_of(tally, site), 9), currency_of(site)});
    add("cost_coverage", rounded(cost_coverage(tally, site), 9));
    const auto& causes = tally.wasted_joules_by_cause;
    const auto cause = static_cast<WasteCause>(std::ranges::max_element(causes) - causes.begin());
    add("waste", WasteFigures{tally.wasted_joules.value(),
                              tally.wasted_joules.amount > 0 ? std::optional{cause} : std::nullopt});
    tree["waste"]["coverage"] = ratio_tree(wasted_share(tally), "share")["coverage"];
    tree["cpu"] = ratio_tree(cpu_use(tally), "efficiency");
    tree["memory"] = ratio_tree(memory_use(tally), "efficiency");
    tree["gpu"] = ratio_tree(mean_gpu_use(tally), "utilization");
    tree["gpu"]["peak_utilization"] = figure_tree(peak_gpu_use(tally).value);
    add("work", WorkFigures{sums.work_units, sums.joules_per_unit()});
}

json::Json run_tree(const Run& run, const JobSums& sums, const SiteSettings& site, const std::string& source) {
    json::Json tree{{"schema", workflow_schema}};
    tree.update(json::to_tree(run));
    if (!run.engine && run.basis == RunBasis::tag) tree["engine"] = "tag";
    add_sums(tree, sums, site, source);
    return tree;
}

json::Json task_tree(const TaskRow& task, const WorkflowReport& report) {
    json::Json tree{{"name", json::to_tree(task.name)}, {"engine", json::to_tree(task.engine)}};
    add_sums(tree, task.sums, report.site, report.intensity_source);
    tree["retries"] = json::to_tree(task.retries);
    tree["time"] = {{"median_seconds", json::to_tree(task.median_seconds)},
                    {"longest_seconds", json::to_tree(task.longest_seconds)},
                    {"limit_seconds", json::to_tree(task.limit_seconds)}};
    tree["memory"]["peak_bytes"] = json::to_tree(task.peak_bytes);
    tree["memory"]["allocated_bytes"] = json::to_tree(task.allocated_bytes);
    tree["cpus"] = json::to_tree(task.cpus);
    tree["load"] = json::to_tree(task.load);
    tree["group_size"] = json::to_tree(task.group_size);
    tree["suggested"] = json::to_tree(task.suggested);
    return tree;
}

}  // namespace

std::string render_json(const WorkflowReport& report) { return json::encode(report, "workflow"); }

std::string render_json(const RunList& list) { return json::encode(list, "workflows"); }

Result<WorkflowReport> parse_workflow_json(std::string_view text) {
    return json::decode<WorkflowReport>(text, "workflow", [](const WorkflowReport&) { return true; });
}

Result<RunList> parse_run_list_json(std::string_view text) {
    return json::decode<RunList>(text, "workflows", [](const RunList&) { return true; });
}

std::string publish_json(const WorkflowReport& report) {
    json::Json tree = run_tree(report.run, report.sums, report.site, report.intensity_source);
    tree["retries"] = json::to_tree(report.retries);
    tree["load"] = json::to_tree(report.load);
    tree["tasks"] = json::Json::array();
    for (const TaskRow& task : report.tasks) tree["tasks"].push_back(task_tree(task, report));
    tree["concurrency"] = json::to_tree(report.concurrency);
    tree["hardware"] = json::to_tree(report.hardware);
    tree["advice"] = json::to_tree(report.advice);
    tree["notes"] = report.notes;
    return json::dump(tree, 2) + "\n";
}

std::string publish_json(const RunList& list) {
    json::Json tree = json::Json::array();
    for (const auto& [run, sums] : list.rows) tree.push_back(run_tree(run, sums, list.site, list.intensity_source));
    return json::dump(tree, 2) + "\n";
}

std::string publish_comparison_json(const std::vector<WorkflowReport>& reports) {
    json::Json tree{{"schema", workflow_schema}, {"items", json::Json::array()}};
    for (const WorkflowReport& report : reports) {
        json::Json item = run_tree(report.run, report.sums, report.site, report.intensity_source);
        item.erase("schema");
        item["repeats"] = json::to_tree(report.repeats);
        for (std::size_t i = 0; i < compared_figure_names.size(); ++i) {
            item["difference"][std::string{compared_figure_names.at(i)}] =
                figure_tree(relative_difference(reports.front(), report, static_cast<ComparedFigure>(i)));
        }
        tree["items"].push_back(std::move(item));
    }
    tree["warnings"] = json::to_tree(comparison_warnings(reports));
    return json::dump(tree, 2) + "\n";
}

}  // namespace sjoule
