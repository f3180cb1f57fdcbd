#include "output/terminal/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "core/model/text.hpp"
#include "core/system/file.hpp"

namespace sjoule {

TextStyle style_for(int fd) {
    if (isatty(fd) == 0) return {};
    const auto locale =
        environment("LC_ALL").value_or(environment("LC_CTYPE").value_or(environment("LANG").value_or("")));
    const bool utf8 = locale.find("UTF-8") != std::string::npos || locale.find("utf8") != std::string::npos;
    return {.unicode = utf8, .colour = !environment("NO_COLOR") && environment("TERM").value_or("dumb") != "dumb"};
}

Window window_of(int fd) {
    winsize size{};
    Window window;
    if (ioctl(fd, TIOCGWINSZ, &size) != 0) return window;
    if (size.ws_row > 0) window.rows = size.ws_row;
    if (size.ws_col > 0) window.columns = size.ws_col;
    return window;
}

std::string redrawn_in_place(const std::string& frame) {
    const std::size_t height = window_of(STDOUT_FILENO).rows.value_or(0);
    const std::size_t rows = height > 2 ? height : 24;
    auto lines = split(frame, '\n');
    if (!lines.empty()) lines.pop_back();
    if (lines.size() >= rows) {
        lines.resize(rows - 1);
        lines.back() = "(The window is too short for the rest.)";
    }
    std::string text = "\x1b[H";
    for (const std::string_view line : lines) (text += line) += "\x1b[K\n";
    return text + "\x1b[J";
}

}  // namespace sjoule
