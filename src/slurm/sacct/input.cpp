#include "slurm/sacct/input.hpp"

#include <algorithm>

namespace sjoule::sacct {
namespace {

// Small enough to be still in the processor's cache when it is parsed.
constexpr std::size_t block_bytes = std::size_t{64} << 10U;
constexpr std::size_t sample_bytes = 4096;

char* write_utf8(std::uint32_t code, char* out) {
    if (code < 0x80) {
        *out++ = static_cast<char>(code);
        return out;
    }
    const unsigned more = 1U + (code >= 0x800 ? 1U : 0U) + (code >= 0x10000 ? 1U : 0U);
    *out++ = static_cast<char>((0xff80U >> more) | (code >> (6 * more)));
    for (unsigned left = more; left-- > 0;) *out++ = static_cast<char>(0x80U | ((code >> (6 * left)) & 0x3fU));
    return out;
}

}  // namespace

Input::Input(const ReadBytes& read) : read_{read}, buffer_(2 * block_bytes) {
    while (end_ < sample_bytes && !ended_) end_ += fill({buffer_.data() + end_, sample_bytes - end_});
    const auto sample = window();
    const auto is_zero = [&](std::size_t at) { return sample.size() >= 4 && sample[at] == '\0'; };
    if (sample.starts_with("\xff\xfe") || (!is_zero(0) && is_zero(1) && is_zero(3))) encoding_ = Encoding::utf16_little;
    if (sample.starts_with("\xfe\xff") || (is_zero(0) && !is_zero(1) && is_zero(2))) encoding_ = Encoding::utf16_big;
    if (encoding_ != Encoding::bytes) {
        undecoded_ = sample;
        end_ = 0;
        decode_utf16();
    }
    if (window().starts_with("\xef\xbb\xbf")) begin_ += 3;
    const auto first_return = window().find('\r');
    returns_end_lines_ = first_return != std::string_view::npos && first_return + 1 < window().size() &&
                         window().find('\n') == std::string_view::npos;
    if (returns_end_lines_) std::replace(buffer_.data(), buffer_.data() + end_, '\r', '\n');
}

std::size_t Input::fill(std::span<char> room) {
    if (ended_) return 0;
    const auto count = read_(room);
    if (!count) failure_ = count.error();
    ended_ = count.value_or(0) == 0;
    return count.value_or(0);
}

void Input::make_room(std::size_t bytes) {
    if (begin_ > 0 && begin_ >= end_ - begin_) {
        std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
        end_ -= begin_;
        begin_ = 0;
    }
    if (buffer_.size() - end_ < bytes) buffer_.resize(end_ + bytes);
}

void Input::decode_utf16() {
    make_room(2 * undecoded_.size());
    const std::size_t high = encoding_ == Encoding::utf16_big ? 0 : 1;
    const auto unit_at = [&](std::size_t at) {
        return std::uint32_t{static_cast<unsigned char>(undecoded_[at + high])} << 8U |
               static_cast<unsigned char>(undecoded_[at + 1 - high]);
    };
    char* out = buffer_.data() + end_;
    std::size_t at = 0;
    for (; at + 2 <= undecoded_.size(); at += 2) {
        std::uint32_t code = unit_at(at);
        const bool opens_pair = code >> 10U == 0x36;
        if (opens_pair && at + 4 > undecoded_.size()) break;
        if (opens_pair && unit_at(at + 2) >> 10U == 0x37) {
            at += 2;
            code = 0x10000 + ((code & 0x3ffU) << 10U) + (unit_at(at) & 0x3ffU);
        }
        out = write_utf8(code, out);
    }
    undecoded_.erase(0, at);
    end_ = static_cast<std::size_t>(out - buffer_.data());
}

bool Input::extend() {
    const std::size_t held = end_ - begin_;
    while (!ended_ && end_ - begin_ == held) {
        if (encoding_ == Encoding::bytes) {
            make_room(block_bytes);
            end_ += fill({buffer_.data() + end_, block_bytes});
        } else {
            const std::size_t left = undecoded_.size();
            undecoded_.resize(left + block_bytes);
            undecoded_.resize(left + fill({undecoded_.data() + left, block_bytes}));
            decode_utf16();
        }
    }
    if (returns_end_lines_) std::replace(buffer_.data() + begin_ + held, buffer_.data() + end_, '\r', '\n');
    return end_ - begin_ > held;
}

std::optional<Input::Line> Input::line_beyond_window(std::size_t offset) {
    std::size_t searched = window().size();
    while (searched - offset <= longest_line_bytes + 1 && extend()) {
        const auto feed = window().find('\n', searched);
        if (feed != std::string_view::npos) return line_of(offset, feed - offset, 1);
        searched = window().size();
    }
    if (searched == offset) return std::nullopt;
    return line_of(offset, searched - offset, 0);
}

void Input::discard_line() {
    auto feed = window().find('\n');
    for (; feed == std::string_view::npos; feed = window().find('\n')) {
        begin_ = end_;
        if (!extend()) return;
    }
    consume(feed + 1, 1);
}

ReadBytes reader_of(std::string_view text) {
    return [text](std::span<char> room) mutable -> Result<std::size_t> {
        const std::size_t count = text.copy(room.data(), room.size());
        text.remove_prefix(count);
        return count;
    };
}

std::string decoded(std::string_view bytes) {
    const ReadBytes read = reader_of(bytes);
    Input input{read};
    while (input.extend()) {
    }
    return std::string{input.window()};
}

}  // namespace sjoule::sacct
