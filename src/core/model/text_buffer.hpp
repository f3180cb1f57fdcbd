#pragma once

#include <algorithm>
#include <charconv>
#include <cstring>
#include <string>
#include <string_view>

#include "core/model/units.hpp"

namespace sjoule {

// The text of format_timestamp(), which takes at most `timestamp_room` bytes. It returns the text's end.
constexpr std::size_t timestamp_room = 64;
char* write_timestamp(char* into, WallTime time);

// Text that is made of very many small pieces. Appending to a std::string would be a library call for each.
class TextBuffer {
public:
    TextBuffer() = default;
    TextBuffer(const TextBuffer&) = delete;
    TextBuffer& operator=(const TextBuffer&) = delete;

    // The place for that many more bytes. end_at() then says how many of them were written.
    char* room(std::size_t bytes) {
        if (static_cast<std::size_t>(limit_ - end_) < bytes) [[unlikely]]
            grow(bytes);
        return end_;
    }
    void end_at(char* end) { end_ = end; }

    void put(char letter) {
        char* place = room(1);
        *place = letter;
        end_ = place + 1;
    }
    void put(std::string_view text) { end_ = std::copy(text.begin(), text.end(), room(text.size())); }
    void put_integer(std::int64_t number) {
        constexpr std::size_t longest = 20;
        char* place = room(longest);
        end_ = std::to_chars(place, place + longest, number).ptr;
    }
    void put_timestamp(WallTime time) { end_ = write_timestamp(room(timestamp_room), time); }

    // Removes the last byte if it is that one, and says whether it did.
    bool drop(char letter) {
        if (!view().ends_with(letter)) return false;
        --end_;
        return true;
    }
    void clear() { end_ = bytes_.data(); }

    [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(end_ - bytes_.data()); }
    [[nodiscard]] std::string_view view() const { return {bytes_.data(), size()}; }
    [[nodiscard]] std::string take() && {
        bytes_.resize(size());
        return std::move(bytes_);
    }

private:
    // The string's capacity doubles by itself. Its size grows in steps, so that no memory is touched before its use.
    [[gnu::noinline]] void grow(std::size_t bytes) {
        constexpr std::size_t step = 4096;
        const std::size_t used = size();
        bytes_.resize(used + bytes + step);
        end_ = bytes_.data() + used;
        limit_ = bytes_.data() + bytes_.size();
    }

    std::string bytes_;
    char* end_ = bytes_.data();
    char* limit_ = end_;
};

}  // namespace sjoule
