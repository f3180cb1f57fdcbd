#include "output/text/usage.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cctype>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "core/system/guarded_main.hpp"
#include "output/html/project_html.hpp"
#include "programs/cli/history.hpp"
#include "programs/cli/output.hpp"

namespace sjoule {
namespace {

bool is_folder(const std::string& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

// A dump's account is anyone's text, and must not become a path. No two accounts get one name.
std::string file_name_for(const std::string& account) {
    std::string name;
    for (const char letter : account.substr(0, 80)) {
        const auto byte = static_cast<unsigned char>(letter);
        const bool plain = (byte < 0x80 && std::isalnum(byte) != 0) ||
                           (!name.empty() && std::string_view{"-_."}.find(letter) != std::string_view::npos);
        name += plain ? std::string{letter} : fmt::format("%{:02X}", byte);
    }
    return (name.empty() ? "_unknown" : name) + ".html";
}

Result<> write_each_project(ProjectReports reports, const std::string& folder) {
    if (reports.projects.empty()) write_all(STDERR_FILENO, "sjoule: no jobs match, so no report was written.\n");
    for (ProjectReport& project : std::exchange(reports.projects, {})) {
        const std::string path = folder + (folder.ends_with('/') ? "" : "/") + file_name_for(project.account);
        reports.projects = {std::move(project)};
        if (auto written = replace_file(path, render_project_html(reports), 0666); !written) return written;
        write_all(STDOUT_FILENO, printable(path) + "\n");
    }
    return {};
}

Result<> write_projects(const UsageCall& call, HistoryQuery query, const Settings& settings) {
    query.all_users = true;
    const std::string& file = call.output.file;
    const bool one_each = file.ends_with('/') || is_folder(file);
    if (auto made = one_each ? make_folders(file, 0777) : Result<>{}; !made) return made;
    const auto output = Output::open(one_each ? OutputChoice{} : call.output, STDOUT_FILENO);
    if (!output) return fail(output.error());
    return History::open(call.selection, query, Detail::names, settings)
        .and_then([](const History& history) { return history.projects(); })
        .and_then([&](const ProjectReports& reports) {
            return one_each ? write_each_project(reports, file) : output->write_text(render_project_html(reports));
        });
}

}  // namespace

int usage_command(const UsageCall& call, const Settings& settings) {
    auto query = query_of(call.selection);
    if (!query) return report_failure(query.error(), exit_wrong_call);
    query->by = named<Grouping>(grouping_names, call.by).value_or(Grouping::account);
    query->price_per_kwh = call.price_per_kwh;
    if (call.output.format == "html") {
        if (query->by == Grouping::account) return exit_status(write_projects(call, *query, settings));
        return report_failure({"--format html gives a report for each account. Leave out --by."}, exit_wrong_call);
    }
    const auto output = Output::open(call.output, STDOUT_FILENO);
    if (!output) return report_failure(output.error());
    const auto report =
        History::open(call.selection, *query, Detail::totals, settings).and_then([](const History& history) {
            return history.usage();
        });
    if (!report) return report_failure(report.error());
    if (call.output.format == "text") return exit_status(output->write_text(render_usage(*report, output->style())));
    // Part of a project's jobs must not pass for all of them.
    if (!report->selection.empty()) log_line(report->selection);
    return exit_status(output->write(usage_table(*report)));
}

}  // namespace sjoule
