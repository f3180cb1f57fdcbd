#include "output/terminal/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "core/model/quantities.hpp"
#include "core/system/clock.hpp"
#include "core/system/descriptor.hpp"
#include "core/system/log.hpp"
#include "output/terminal/terminal.hpp"

namespace sjoule {
namespace {

constexpr Duration quiet_at_first = 500ms;
constexpr Duration between_draws = 100ms;
constexpr Duration between_questions = 500ms;
constexpr std::int64_t whole_share = 1000;

struct StatusLine {
    std::mutex mutex;
    const MonoTime began = mono_now();  // With the first piece of work, so that many short ones show too.
    std::string shown;
    bool has_ended = false;

    // With spaces and no escape sequence, so that it suits any terminal.
    void show(const std::string& text) {
        if (text == shown) return;
        write_all(STDERR_FILENO, fmt::format("\r{:{}}{}", text, shown.size(), text.empty() ? "\r" : ""));
        shown = text;
    }
};

StatusLine& status_line() {
    static StatusLine line;
    return line;
}

bool is_in_background() {
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

}  // namespace

Progress::Progress(std::string work, std::int64_t total, std::string unit)
    : work_{std::move(work)}, total_{total}, unit_{std::move(unit)} {
    if (isatty(STDERR_FILENO) != 0) drawer_.emplace(between_draws, [this](unsigned) { draw(); });
}

Progress::Progress(std::string work, std::function<std::optional<double>()> ask_share)
    : work_{std::move(work)}, total_{whole_share} {
    if (isatty(STDERR_FILENO) == 0) return;
    drawer_.emplace(between_questions, [this, ask = std::move(ask_share)](unsigned round) {
        if (const auto share = round > 0 ? ask() : std::nullopt) set_done(std::llround(*share * whole_share));
        draw();
    });
}

Progress::~Progress() {
    drawer_.reset();
    const std::scoped_lock lock{status_line().mutex};
    status_line().show("");
}

void Progress::log(const std::string& message) {
    const std::scoped_lock lock{status_line().mutex};
    status_line().show("");
    log_line(message);
}

void Progress::end_all() {
    const std::scoped_lock lock{status_line().mutex};
    status_line().show("");
    status_line().has_ended = true;
}

void Progress::draw() const {
    StatusLine& line = status_line();
    const std::scoped_lock lock{line.mutex};
    const Duration elapsed = mono_now() - line.began;
    if (line.has_ended || elapsed < quiet_at_first) return;
    if (is_in_background()) {
        // The shell has the line now, so there is nothing of ours to erase.
        line.shown.clear();
        return;
    }
    std::string text = fmt::format("{}: {}", program_invocation_short_name, work_);
    if (const std::int64_t done = done_.load(std::memory_order_relaxed); total_ > 0) {
        text += fmt::format(", {}%", std::min<std::int64_t>(100 * done / total_, 100));
    } else if (done > 0) {
        text += fmt::format(", {} {}", format_count(done), unit_);
    }
    text += fmt::format(" ({}s)", elapsed / 1s);
    // A line that wraps cannot be erased.
    line.show(text.substr(0, window_of(STDERR_FILENO).columns.value_or(TextPage::width) - 1));
}

}  // namespace sjoule
