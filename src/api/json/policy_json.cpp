#include "api/json/policy_json.hpp"

#include <fmt/core.h>

#include "api/json/json_tree.hpp"
#include "core/model/job_fields.hpp"
#include "core/model/ranges.hpp"
#include "output/text/policy_text.hpp"
#include "output/text/table.hpp"

namespace sjoule {

// The published names of the policy's rows. Scripts rely on them: add to them, and never rename one.

// NOLINTBEGIN(misc-use-internal-linkage): templates find these by argument-dependent lookup.
constexpr const auto& names_of(PolicyMode) { return policy_mode_names; }
constexpr const auto& names_of(PolicyAction) { return policy_action_names; }

void visit_fields(Is<PolicyRecord> auto& record, auto&& field) {
    SJOULE_FIELDS(record, time, job, user, account, rule, action, mode, measured, threshold, unit, evidence, outcome,
                  until, by, raw_id, submit);
}

void visit_fields(Is<PolicyLogPage> auto& page, auto&& field) { SJOULE_FIELDS(page, records, next); }

void visit_fields(Is<JobPolicyStatus> auto& row, auto&& field) {
    SJOULE_FIELDS(row, job, user, account, gpus, elapsed_seconds, gpu_mean_watts, gpu_utilization, wasted_gpu_hours,
                  rule, standing, mode, grace_left_seconds, gpu_watts_now, gpu_utilization_now, read_at);
}

void visit_fields(Is<PolicyStatus> auto& status, auto&& field) { SJOULE_FIELDS(status, mode, rules, problems, jobs); }

void visit_fields(Is<ReplayedDecision> auto& row, auto&& field) {
    visit_fields(row.record, field);
    SJOULE_FIELDS(row, freed_gpu_hours, freed_kwh, quality, later_busy);
}

void visit_fields(Is<ReplayTotals> auto& totals, auto&& field) {
    SJOULE_FIELDS(totals, threshold, jobs_judged, jobs_warned, jobs_cancelled, users_warned, users_cancelled,
                  freed_gpu_hours, freed_kwh, quality, warned_later_busy, cancelled_later_busy, pauses);
}

void visit_fields(Is<ReplayReport> auto& report, auto&& field) { SJOULE_FIELDS(report, decisions, totals); }
// NOLINTEND(misc-use-internal-linkage)

namespace {

template <class T>
Result<T> parse_whole(std::string_view text, const char* list) {
    return json::parse<T>(text, [&](const json::Json& tree) -> Result<T> {
        if (!tree.at(list).is_array()) return fail("the hub's answer has no list.");
        T whole;
        json::from_tree(tree, whole);
        return whole;
    });
}

std::string webhook_text(const std::string& cluster, const std::vector<PolicyRecord>& records) {
    constexpr std::size_t most_lines = 10;
    std::string text = "sjoule on " + cluster;
    for (std::size_t i = 0; i < std::min(records.size(), most_lines); ++i) {
        const PolicyRecord& record = records[i];
        text += fmt::format("\n{}{}: {}", policy_action_names.at(index_of(record.action)),
                            record.job ? " job " + *record.job : "", format_record(record));
    }
    if (records.size() > most_lines) text += fmt::format("\nand {} more", records.size() - most_lines);
    return text;
}

}  // namespace

std::string render_json(const PolicyStatus& status) { return json::dump(json::to_tree(status), -1) + "\n"; }
std::string render_json(const PolicyLogPage& page) { return json::dump(json::to_tree(page), -1) + "\n"; }
std::string render_json(const ReplayReport& report) { return json::dump(json::to_tree(report), -1) + "\n"; }

std::string render_webhook_json(const std::string& cluster, const std::vector<PolicyRecord>& records) {
    return json::dump(
        {{"text", webhook_text(cluster, records)}, {"cluster", cluster}, {"records", json::to_tree(records)}}, -1);
}

std::string render_teams_json(const std::string& cluster, const std::vector<PolicyRecord>& records) {
    using json::Json;
    const std::string text = webhook_text(cluster, records);
    Json lines = Json::array();
    // A TextBlock would read the text as Markdown, and a TextRun does not.
    for (const std::string_view line : split(text, '\n')) {
        const Json run{{"type", "TextRun"}, {"text", line}};
        lines.push_back({{"type", "RichTextBlock"}, {"inlines", Json::array({run})}});
    }
    const Json card{{"contentType", "application/vnd.microsoft.card.adaptive"},
                    {"content", {{"type", "AdaptiveCard"}, {"version", "1.2"}, {"body", lines}}}};
    return json::dump({{"type", "message"}, {"attachments", Json::array({card})}}, -1);
}

Result<PolicyStatus> parse_policy_status_json(std::string_view text) { return parse_whole<PolicyStatus>(text, "jobs"); }
Result<PolicyLogPage> parse_policy_log_json(std::string_view text) {
    return parse_whole<PolicyLogPage>(text, "records");
}
Result<ReplayReport> parse_replay_json(std::string_view text) { return parse_whole<ReplayReport>(text, "totals"); }

template <class Row>
std::string render_rows(const std::vector<Row>& rows, std::string_view format) {
    const json::Json list = json::to_tree(rows);
    if (format == "json") return json::dump(list, 2) + "\n";
    Table table;
    const Row blank{};
    visit_fields(blank, [&](std::string_view name, const auto&) { table.columns.emplace_back(name); });
    for (const json::Json& row : list) table.rows.push_back(to_vector(row, json::to_cell));
    return render_csv(table);
}

template std::string render_rows(const std::vector<JobPolicyStatus>&, std::string_view);
template std::string render_rows(const std::vector<PolicyRecord>&, std::string_view);
template std::string render_rows(const std::vector<ReplayedDecision>&, std::string_view);
template std::string render_rows(const std::vector<ReplayTotals>&, std::string_view);

}  // namespace sjoule
