#include "output/terminal/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "api/json/json.hpp"
#include "core/system/file.hpp"
#include "core/system/guarded_main.hpp"
#include "core/system/local_zone.hpp"
#include "output/terminal/progress.hpp"
#include "output/text/findings.hpp"
#include "output/text/report.hpp"

namespace sjoule {

bool is_standard_stream(const std::string& file) {
    return file == "-" || file == "/dev/stdout" || file == "/dev/stderr";
}

Result<Output> Output::open(const OutputChoice& choice, int usual_fd) {
    if (choice.file.empty()) return Output{choice, {}, usual_fd};
    // Opening these anew would write over what the command has written there.
    if (is_standard_stream(choice.file))
        return Output{choice, {}, choice.file == "/dev/stderr" ? STDERR_FILENO : STDOUT_FILENO};
    Descriptor file{::open(choice.file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)};
    if (!file) return fail(system_error("cannot write " + choice.file));
    const int fd = file.get();
    return Output{choice, std::move(file), fd};
}

Result<> Output::write_text(std::string_view text) const {
    struct stat status{};
    const bool is_file = fstat(fd_, &status) == 0 && S_ISREG(status.st_mode);
    // Whatever reads a pipe may print on the terminal at any moment from now on.
    if (!is_file) Progress::end_all();
    const bool replaces = !std::exchange(begun_, true) && file_ && is_file;
    if ((!replaces || ftruncate(fd_, 0) == 0) && write_all(fd_, text)) return {};
    return fail(system_error("cannot write " + (choice_.file.empty() ? "the output" : choice_.file)));
}

TextStyle Output::style() const { return style_for(fd_); }

Result<> Output::write(const Job& job) const { return write_text(render_job(job, choice_.format, fd_)); }

Result<> Output::write(const Table& table) const {
    if (choice_.format == "json") return write_text(render_json(table));
    return write_text(choice_.format == "csv" ? render_csv(table) : render_columns(table));
}

Result<> Output::write(const Findings& findings) const {
    return choice_.format == "text" ? write_text(render_findings(findings, style_for(fd_)))
                                    : write(findings_table(findings));
}

std::string render_job(const Job& job, const std::string& format, int fd) {
    if (format == "json") return render_json(job);
    if (format == "csv") return render_csv(job_table(job));
    return render_report(job, style_for(fd), job.carbon.plan ? local_time_zone() : TimeZone{});
}

int exit_status(const Result<>& result) { return result ? 0 : report_failure(result.error()); }

}  // namespace sjoule
