#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "core/system/descriptor.hpp"

namespace sjoule {

// The standard output and error of the report at a job's end. The plugin makes them the job's file, a terminal,
// a pipe that it copies to the caller's, or /dev/null where nothing may be written.
class ReportOutput {
public:
    // Output to a file of binary data is given up at once.
    ReportOutput();

    // False if this is no place for text, or is one no longer.
    bool print(std::string_view text);

    // Lets the plugin return, and keeps nothing open that a caller could wait for.
    // False if the plugin could not pass on what was printed.
    bool release(std::optional<int> awaited_fd);

    [[nodiscard]] bool takes_late_text() const { return kind_ == Kind::file; }
    [[nodiscard]] bool is_nowhere() const { return kind_ == Kind::nowhere; }

private:
    enum class Kind : std::uint8_t { nowhere, terminal, pipe, file };

    Kind kind_ = Kind::nowhere;
    Descriptor released_file_;
    struct stat at_release_{};
};

}  // namespace sjoule
