#include "output/delivery/report_files.hpp"

#include <fcntl.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <functional>

#include "core/system/clock.hpp"
#include "core/system/file.hpp"

namespace sjoule {
namespace {

// Other users may not see a job's figures, and a working folder can be shared.
constexpr mode_t owner_only = 0600;

// False if the name is taken. The file appears with all its content, so that another task can tell that it is ours.
Result<bool> create_whole_file(const std::string& path, std::string_view content) {
    if (struct stat status{}; lstat(path.c_str(), &status) == 0) return false;
    const std::string draft =
        path + "." + std::to_string(getpid()) + "-" + std::to_string(mono_now().time_since_epoch().count());
    return replace_file(draft, content, owner_only).and_then([&]() -> Result<bool> {
        const int code = link(draft.c_str(), path.c_str()) == 0 ? 0 : errno;
        unlink(draft.c_str());
        if (code != 0 && code != EEXIST) return fail(system_error("cannot write " + path, code));
        return code == 0;
    });
}

// False unless the file is the user's own and starts with the heading.
Result<bool> append_under_heading(const std::string& path, const std::string& heading, std::string_view text) {
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
    const Descriptor file{open(path.c_str(), O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)};
    if (!file || fstat(file.get(), &status) != 0 || status.st_uid != geteuid()) return false;
    if (!glimpse(file).starts_with(heading)) return false;
    // On NFS, appends from several nodes need the lock. Lustre may have no such locks, and needs none.
    flock(file.get(), LOCK_EX);
    if (!write_all(file.get(), text)) return fail(system_error("cannot write " + path));
    return true;
}

// It gives false if the path is taken.
using WriteAtPath = std::function<Result<bool>(const std::string& path)>;

// Tries STEM.EXTENSION, STEM.1.EXTENSION and so on.
Result<std::string> write_at_free_name(const std::string& stem, const std::string& extension,
                                       const WriteAtPath& write_at) {
    constexpr int most_names = 1000;
    for (int number = 0; number < most_names; ++number) {
        std::string path = stem + (number == 0 ? "" : "." + std::to_string(number));
        path += "." + extension;
        const auto written = write_at(path);
        if (!written) return fail(written.error());
        if (*written) return path;
    }
    return fail("cannot write " + stem + "." + extension + ": the name is taken. Remove the older reports.");
}

Result<std::string> write_here_or_at_home(const std::string& folder, const std::string& name,
                                          const std::string& extension, const WriteAtPath& write_at) {
    auto path = write_at_free_name(folder + "/" + name, extension, write_at);
    const passwd* const user = path ? nullptr : getpwuid(geteuid());
    if (user == nullptr || !exists(user->pw_dir)) return path;
    const std::string spare = std::string{user->pw_dir} + "/.local/state/sjoule";
    return make_folders(spare, 0700).and_then([&] {
        return write_at_free_name(spare + "/" + name, extension, write_at);
    });
}

}  // namespace

ReportFiles::ReportFiles(const EndReportOptions& options)
    : folder_{options.job_folder},
      submission_{options.array ? std::to_string(*options.array) : options.job},
      by_site_default_{options.by_site_default} {}

Result<> ReportFiles::write(const std::string& name, const std::string& extension, std::string_view content) {
    const std::string file = name + "." + extension;
    if (!by_site_default_) return replace_file(folder_ + "/" + file, content, 0666);
    if (const auto ours = paths_.find(file); ours != paths_.end())
        return replace_file(ours->second, content, owner_only);
    const auto create = [&](const std::string& path) { return create_whole_file(path, content); };
    return write_here_or_at_home(folder_, name, extension, create).map([&](const std::string& path) {
        paths_[file] = path;
    });
}

Result<> ReportFiles::add_text(std::string_view text) const {
    const std::string heading =
        "sjoule wrote this file for job " + submission_ + ". For no report, give --energy-report=none.\n";
    const auto add = [&](const std::string& path) {
        return create_whole_file(path, heading + std::string{text}).and_then([&](bool created) -> Result<bool> {
            return created ? true : append_under_heading(path, heading, text);
        });
    };
    return write_here_or_at_home(folder_, text_name(), "txt", add).map([](const std::string&) {});
}

}  // namespace sjoule
