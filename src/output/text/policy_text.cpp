#include "output/text/policy_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/model/intensity.hpp"
#include "core/model/quantities.hpp"
#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "output/text/figures.hpp"
#include "output/text/load_text.hpp"
#include "output/text/text_table.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_rows = 40;

std::string energy_text(double kwh, std::optional<Quality> quality, double largest_kwh) {
    return (quality == Quality::estimated ? "~" : "") +
           format_energy(kwh * joules_per_kwh, common_energy_unit(largest_kwh * joules_per_kwh));
}

void note_rest(TextPage& page, std::size_t count, std::string_view noun) {
    if (count > most_rows) page.line(fmt::format("and {} more {}, which --format csv lists", count - most_rows, noun));
}

void write_range(TextPage& page, const std::vector<ReplayTotals>& all) {
    const double largest_kwh = std::ranges::max(all, {}, &ReplayTotals::freed_kwh).freed_kwh;
    Columns table{all};
    table.add("threshold", true,
              [](const ReplayTotals& row) { return fmt::format("{:g}", row.threshold.value_or(0)); });
    table.add("warned", true, [](const ReplayTotals& row) { return format_count(row.jobs_warned); });
    table.add("cancelled", true, [](const ReplayTotals& row) { return format_count(row.jobs_cancelled); });
    table.add("users", true, [](const ReplayTotals& row) { return format_count(row.users_cancelled); });
    table.add("GPU-hours", true, [](const ReplayTotals& row) { return format_amount(row.freed_gpu_hours); });
    table.add("energy", true,
              [&](const ReplayTotals& row) { return energy_text(row.freed_kwh, row.quality, largest_kwh); });
    table.add("false alarms", true, [](const ReplayTotals& row) { return format_count(row.cancelled_later_busy); });
    table.add("pauses", true, [](const ReplayTotals& row) { return row.pauses > 0 ? format_count(row.pauses) : ""; });
    table.write(page);
    page.new_section();
    page.row("Key", fmt::format("Of {}. Users, GPU-hours and energy are those of the cancelled. A false alarm is a "
                                "cancelled job that later became busy.",
                                counted(all.front().jobs_judged, "job")));
}

struct UserRow {
    std::string user;
    std::set<Text> warned;
    std::int64_t cancelled = 0;
    std::int64_t later_busy = 0;
    double gpu_hours = 0;
    Text example;
};

void write_users(TextPage& page, const std::vector<ReplayedDecision>& decisions) {
    std::map<std::string, UserRow> by_user;
    for (const ReplayedDecision& row : decisions) {
        if (!row.record.user) continue;
        UserRow& user = by_user[*row.record.user];
        user.user = *row.record.user;
        user.warned.insert(row.record.job);
        if (!user.example || row.later_busy == true || (row.later_busy && user.cancelled == 0))
            user.example = row.record.job;
        user.cancelled += row.later_busy ? 1 : 0;
        user.later_busy += row.later_busy == true ? 1 : 0;
        user.gpu_hours += row.freed_gpu_hours.value_or(0);
    }
    auto rows = to_vector(by_user, [](auto& entry) { return std::move(entry.second); });
    if (rows.empty()) return;
    std::stable_sort(rows.begin(), rows.end(), [](auto& a, auto& b) { return a.gpu_hours > b.gpu_hours; });
    rows.resize(std::min(rows.size(), most_rows));
    Columns table{rows};
    table.add("user", false, [](const UserRow& row) { return clipped(row.user, 16); });
    table.add("warned", true, [](const UserRow& row) { return format_count(std::ssize(row.warned)); });
    table.add("cancelled", true, [](const UserRow& row) { return format_count(row.cancelled); });
    table.add("GPU-hours", true, [](const UserRow& row) { return format_amount(row.gpu_hours); });
    table.add("false alarms", true, [](const UserRow& row) { return format_count(row.later_busy); });
    table.add("such as", false, [](const UserRow& row) { return clipped(row.example.value_or(""), 20); });
    table.write(page);
    note_rest(page, by_user.size(), "users");
}

}  // namespace

std::string format_standing(const JobPolicyStatus& row) {
    std::string standing = printable(row.standing.value_or(""));
    // No time is running out for such a job.
    if (row.mode && row.mode != PolicyMode::enforce)
        return fmt::format("{} ({})", standing, policy_mode_names.at(index_of(*row.mode)));
    return row.grace_left_seconds ? fmt::format("{}, {} left", standing, format_duration(*row.grace_left_seconds))
                                  : standing;
}

std::string format_record(const PolicyRecord& record) {
    return fmt::format("{}{}{}", record.evidence.value_or(""), record.evidence ? " " : "", record.outcome.value_or(""));
}

std::string render_policy_status(const PolicyStatus& status, TextStyle style) {
    TextPage page{style};
    page.row("Rules", status.rules.empty() ? "none" : fmt::format("{}", fmt::join(status.rules, ", ")));
    for (const std::string& problem : status.problems) page.row("Problem", problem);
    page.new_section();
    if (status.jobs.empty()) {
        page.line("No running job holds a GPU or falls under a rule.");
        return page.text();
    }
    const std::vector<JobPolicyStatus> rows{
        status.jobs.begin(), status.jobs.begin() + std::min<std::ptrdiff_t>(std::ssize(status.jobs), most_rows)};
    Columns table{rows};
    table.add("job", false, [](const JobPolicyStatus& row) { return clipped(row.job, 20); });
    table.add("user", false, [](const JobPolicyStatus& row) { return clipped(row.user.value_or(""), 12); });
    table.add("GPUs", true, [](const JobPolicyStatus& row) { return row.gpus ? format_count(*row.gpus) : ""; });
    table.add("elapsed", true, [](const JobPolicyStatus& row) { return format_elapsed(row.elapsed_seconds); });
    table.add("now", true, [](const JobPolicyStatus& row) { return format_watts(row.gpu_watts_now, {}); });
    table.add("mean", true, [](const JobPolicyStatus& row) { return format_watts(row.gpu_mean_watts, {}); });
    table.add("wasted", true, [](const JobPolicyStatus& row) { return format_amount(row.wasted_gpu_hours); });
    table.add("rule", false, [](const JobPolicyStatus& row) { return clipped(row.rule.value_or(""), 14); });
    table.add("standing", false, format_standing);
    table.write(page);
    note_rest(page, status.jobs.size(), "jobs");
    page.new_section();
    page.row("Key",
             "Now is the power per GPU at the latest readings, and mean is that since the job started. Wasted is an "
             "estimate, in GPU-hours.");
    return page.text();
}

std::string render_policy_log(const std::vector<PolicyRecord>& records, TextStyle style, const TimeZone& zone) {
    if (records.empty()) return "The policy's log has nothing of that.\n";
    TextPage page{style};
    for (const PolicyRecord& record : records) {
        std::vector<std::string> heading{format_local_time(record.time, zone),
                                         std::string{policy_action_names.at(index_of(record.action))}};
        if (record.job)
            heading.push_back(
                fmt::format("job {} of {}", clipped(*record.job, 20), clipped(record.user.value_or("?"), 32)));
        if (record.mode)
            heading.push_back(fmt::format("{} ({})", clipped(record.rule.value_or(""), 40),
                                          policy_mode_names.at(index_of(*record.mode))));
        if (record.by) heading.push_back("by " + clipped(*record.by, 32));
        page.heading(heading);
        page.row("", format_record(record), 2);
    }
    return page.text();
}

std::string render_replay(const ReplayReport& report, TextStyle style) {
    TextPage page{style};
    const ReplayTotals& totals = report.totals.at(0);
    if (totals.threshold) {
        write_range(page, report.totals);
        return page.text();
    }
    constexpr std::size_t indent = 14;
    page.row("Judged", counted(totals.jobs_judged, "job"), indent);
    page.row("Warned",
             fmt::format("{} of {}; {} later became busy", counted(totals.jobs_warned, "job"),
                         counted(totals.users_warned, "user"), format_count(totals.warned_later_busy)),
             indent);
    page.row("Cancelled",
             fmt::format("{} of {}", counted(totals.jobs_cancelled, "job"), counted(totals.users_cancelled, "user")),
             indent);
    page.row("Freed",
             fmt::format("{} GPU-hours and {}", format_amount(totals.freed_gpu_hours),
                         energy_text(totals.freed_kwh, totals.quality, totals.freed_kwh)),
             indent);
    page.row("False alarms",
             fmt::format("{} of the cancelled later became busy", format_count(totals.cancelled_later_busy)), indent);
    if (totals.pauses > 0)
        page.row(
            "Limit",
            fmt::format(
                "Enforced, it would have paused the policy {}. The jobs that this spares are counted as cancelled.",
                counted(totals.pauses, "time")),
            indent);
    write_users(page, report.decisions);
    page.new_section();
    page.line("Nothing was done to any job. --format csv lists each decision.");
    return page.text();
}

}  // namespace sjoule
