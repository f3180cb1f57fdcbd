#pragma once

#include <unistd.h>

#include "core/model/finding.hpp"
#include "core/model/result.hpp"
#include "core/system/descriptor.hpp"
#include "output/terminal/terminal.hpp"
#include "output/text/table.hpp"

namespace sjoule {

struct OutputChoice {
    std::string format = "text";
    std::string file;
};

// Where a command's result goes, and in what form.
class Output {
public:
    // A file is opened now, so that a bad path is known before the work, but emptied only by write().
    static Result<Output> open(const OutputChoice& choice, int usual_fd = STDOUT_FILENO);

    [[nodiscard]] Result<> write(const Job& job) const;
    [[nodiscard]] Result<> write(const Table& table) const;
    [[nodiscard]] Result<> write(const Findings& findings) const;
    // After whatever it has written already.
    [[nodiscard]] Result<> write_text(std::string_view text) const;

    [[nodiscard]] TextStyle style() const;

private:
    Output(OutputChoice choice, Descriptor file, int fd)
        : choice_{std::move(choice)}, file_{std::move(file)}, fd_{fd} {}

    OutputChoice choice_;
    Descriptor file_;
    int fd_;
    mutable bool begun_ = false;
};

bool is_standard_stream(const std::string& file);

// With bars and bold type if `fd` is a terminal that can show them.
std::string render_job(const Job& job, const std::string& format, int fd);

int exit_status(const Result<>& result);

}  // namespace sjoule
