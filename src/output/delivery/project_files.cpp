#include "output/delivery/project_files.hpp"

#include <unistd.h>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "output/html/project_html.hpp"

namespace sjoule {
namespace {

// A dump's account is anyone's text, and must not become a path. No two accounts get one name.
std::string file_name_for(const std::string& account) {
    if (account.empty()) return "_unknown.html";
    const std::string name = percent_encoded(account.substr(0, 1), "") + percent_encoded(account.substr(1), "-_.");
    // A file's name has at most 255 bytes, and the temporary file's is longer than this one.
    constexpr std::size_t longest = 200;
    if (name.size() <= longest) return name + ".html";
    return name.substr(0, longest - 21) + "~" + std::to_string(std::hash<std::string>{}(account)) + ".html";
}

}  // namespace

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

}  // namespace sjoule
