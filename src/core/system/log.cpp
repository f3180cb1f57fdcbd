#include "core/system/log.hpp"

#include <unistd.h>

#include <cerrno>

#include "core/model/text.hpp"
#include "core/system/descriptor.hpp"

namespace sjoule {

void log_line(const std::string& message) {
    write_all(STDERR_FILENO, std::string{program_invocation_short_name} + ": " + printable(message) + "\n");
}

void FaultLog::fault(const std::string& message) {
    if (message != current_) log_line(message);
    current_ = message;
}

void FaultLog::recovered(const std::string& message) {
    if (!current_.empty()) log_line(message);
    current_.clear();
}

}  // namespace sjoule
