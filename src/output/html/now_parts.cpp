#include "output/html/now_parts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/ranges.hpp"
#include "output/html/job_page.hpp"
#include "output/html/page.hpp"
#include "output/text/figures.hpp"
#include "output/text/load_text.hpp"

namespace sjoule {
namespace {

constexpr std::chrono::seconds shortest_refresh{10};
constexpr std::size_t nodes_asked_each_second = 10;

// "2026-01-31 14:00:05 UTC+01:00"
std::string time_to_the_second(WallTime time, const TimeZone& zone) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(time.time_since_epoch()) % 1min;
    return fmt::format("{}:{:02} {}", format_local_time(time, zone), seconds.count(),
                       format_offsets({offset_of(zone, time), {}}));
}

// A reading of jobs asks each of their nodes, so that of larger jobs is refreshed less often.
Html reading_of_loads(const Visit& visit, const std::vector<const JobLoad*>& loads, const Html& figures) {
    WallTime oldest = visit.now;
    std::size_t nodes = 0;
    for (const JobLoad* load : loads) {
        nodes += load->nodes.size();
        for (const NodeLoad& node : load->nodes) oldest = std::min(oldest, node.time.value_or(oldest));
    }
    const std::chrono::seconds for_size{nodes / nodes_asked_each_second};
    return reading_html(visit, oldest, std::max(shortest_refresh, for_size), figures);
}

Html running_jobs_table(const Visit& visit, const PageOfLoads& running) {
    const HtmlRows rows = to_vector(running.jobs, [&](const JobLoad& load) {
        return HtmlRow{job_link(visit, id_text(load.job).value_or("")),
                       wrapped(clipped(load.job.name.value_or(""), 40)), verdict_cell(load),
                       format_elapsed(load.job.elapsed_seconds), format_watts(load.watts, load.quality)};
    });
    return list_table("Running now", {text_column("Job"), text_column("Name"), text_column("Now"), "Time", "Power"},
                      rows) +
           note(running.next ? "More are running. jobload lists all." : "");
}

}  // namespace

Html verdict_cell(const JobLoad& load) {
    return element("span", load.verdict.id == "busy" ? "verdict wrapped" : "verdict poor wrapped",
                   (load.policy.empty() ? "" : "Warned. ") + load.verdict.text);
}

Html reading_html(const Visit& visit, WallTime read_at, std::chrono::seconds refresh, const Html& figures) {
    return format_html("<div class=\"reading\" data-refresh-seconds=\"{}\">\n{}{}</div>\n", refresh.count(), figures,
                       note(format_html("Read at <time>{}</time>.<span class=\"on-screen\"></span>",
                                        time_to_the_second(read_at, visit.zone))));
}

Html refreshed_part(const Visit& visit, const std::string& source, const Html& reading) {
    return format_html(
        "<div id=\"now\" data-source=\"{}\" data-loaded=\"{}\">\n<p class=\"now-status\" role=\"status\"></p>\n"
        "{}</div>\n<script type=\"module\" src=\"{}\"></script>\n",
        source, time_to_the_second(visit.now, visit.zone), reading, visit.address("/assets/now.js"));
}

Html job_reading(const Visit& visit, const JobLoad& load) { return reading_of_loads(visit, {&load}, load_html(load)); }

Html ended_job_reading(const JobRecord& job, bool was_requeued) {
    const std::string state = is_final(job.state) ? " (" + text_of(job.state).value_or("") + ")" : "";
    return format_html(
        "<div class=\"reading\" data-last=\"{}\"></div>\n",
        was_requeued ? "This attempt has ended, and the job was requeued." : "This job has ended" + state + ".");
}

Html running_jobs_reading(const Visit& visit, const PageOfLoads& running) {
    return reading_of_loads(
        visit, to_vector(running.jobs, pointer_to),
        running.jobs.empty() ? element("p", "", "None of your jobs is running.") : running_jobs_table(visit, running));
}

Html job_now_section(const Visit& visit, const JobLoad& load) {
    const JobRecord& job = load.job;
    const std::string source = visit.address("/now/jobs/" + id_text(job).value_or(""),
                                             {{"attempt", job.attempt ? std::to_string(*job.attempt) : ""}});
    return section("Now", refreshed_part(visit, source, job_reading(visit, load)));
}

Html running_now_section(const Visit& visit, const PageOfLoads& running) {
    if (running.jobs.empty()) return "";
    return section("Running now",
                   refreshed_part(visit, visit.address("/now/jobs"), running_jobs_reading(visit, running)));
}

}  // namespace sjoule
