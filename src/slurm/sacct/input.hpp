#pragma once

#include <cstring>
#include <vector>

#include "slurm/sacct/reader.hpp"

namespace sjoule::sacct {

// Slurm accepts a submit line of up to 2 MiB.
constexpr std::size_t longest_line_bytes = std::size_t{4} << 20U;
constexpr std::size_t longest_skipped_bytes = std::size_t{512} << 20U;

// A window on the dump as UTF-8 with line feeds. Reading more moves it, which spoils earlier views of it.
class Input {
public:
    struct Line {
        std::string_view text;  // Without its ending.
        std::size_t next = 0;   // Where in the window the line after it begins.
        bool too_long = false;
    };

    explicit Input(const ReadBytes& read);

    [[nodiscard]] std::string_view window() const { return {buffer_.data() + begin_, end_ - begin_}; }
    [[nodiscard]] std::int64_t line_number() const { return line_number_; }
    [[nodiscard]] const std::optional<Error>& failure() const { return failure_; }

    // False at the end of the dump.
    bool extend();

    void consume(std::size_t bytes, std::int64_t lines) {
        begin_ += bytes;
        line_number_ += lines;
    }

    // Empty at the end of the dump.
    std::optional<Line> line_at(std::size_t offset) {
        const char* first = buffer_.data() + begin_ + offset;
        const auto* feed = static_cast<const char*>(std::memchr(first, '\n', end_ - begin_ - offset));
        if (feed == nullptr) return line_beyond_window(offset);
        return line_of(offset, static_cast<std::size_t>(feed - first), 1);
    }

    // False if it has not ended within `longest_skipped_bytes`.
    bool discard_line();

private:
    [[nodiscard]] Line line_of(std::size_t offset, std::size_t length, std::size_t ending) const {
        const char* first = buffer_.data() + begin_ + offset;
        const std::size_t next = offset + length + ending;
        while (length > 0 && first[length - 1] == '\r') --length;
        return {{first, length}, next, length > longest_line_bytes};
    }

    std::optional<Line> line_beyond_window(std::size_t offset);
    std::size_t fill(std::span<char> room);

    TextReader text_;
    std::vector<char> buffer_;
    std::size_t begin_ = 0;
    std::size_t end_ = 0;
    std::int64_t line_number_ = 1;
    bool ended_ = false;
    std::optional<Error> failure_;
};

}  // namespace sjoule::sacct
