#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "core/system/periodic.hpp"

namespace sjoule {

// While it lives, a line on standard error says what the command is doing, if that is a terminal and the command has
// worked for half a second. Only one may live at a time.
class Progress {
public:
    // What is done shows as a share of `total`, or without one as a count of `unit`.
    explicit Progress(std::string work, std::int64_t total = 0, std::string unit = "");
    // For work that goes on elsewhere. While the line shows, another thread asks twice a second what share is done.
    Progress(std::string work, std::function<std::optional<double>()> ask_share);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

    void set_done(std::int64_t done) { done_.store(done, std::memory_order_relaxed); }

    // In place of log_line, for as long as one may live.
    static void log(const std::string& message);
    // Erases the line, and no later one is shown.
    static void end_all();

private:
    void draw() const;

    std::string work_;
    std::int64_t total_;
    std::string unit_;
    std::atomic<std::int64_t> done_ = 0;
    std::optional<Periodic> drawer_;
};

// For work that cannot say how far it is.
auto with_progress(std::string work, const auto& body) {
    const Progress progress{std::move(work)};
    return body();
}

}  // namespace sjoule
