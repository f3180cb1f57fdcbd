#pragma once

#include <string>

namespace sjoule {

// One line on standard error, after the program's name. Safe for users' text and from any thread.
void log_line(const std::string& message);

// A fault that recurs is logged when it begins or changes, and again when it is over.
class FaultLog {
public:
    void fault(const std::string& message);
    void recovered(const std::string& message);
    [[nodiscard]] const std::string& current() const { return current_; }

private:
    std::string current_;
};

}  // namespace sjoule
