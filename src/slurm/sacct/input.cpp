#include "slurm/sacct/input.hpp"

namespace sjoule::sacct {
namespace {

// Small enough to be still in the processor's cache when it is parsed.
constexpr std::size_t block_bytes = std::size_t{64} << 10U;
constexpr std::size_t sample_bytes = 4096;

}  // namespace

Input::Input(const ReadBytes& read) : text_{read}, buffer_(2 * block_bytes) {
    while (end_ < sample_bytes && !ended_) end_ += fill({buffer_.data() + end_, sample_bytes - end_});
}

std::size_t Input::fill(std::span<char> room) {
    const auto count = text_.read(room);
    if (!count) failure_ = count.error();
    ended_ = count.value_or(0) == 0;
    return count.value_or(0);
}

bool Input::extend() {
    if (ended_) return false;
    if (begin_ > 0 && begin_ >= end_ - begin_) {
        std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
        end_ -= begin_;
        begin_ = 0;
    }
    if (buffer_.size() - end_ < block_bytes) buffer_.resize(end_ + block_bytes);
    end_ += fill({buffer_.data() + end_, block_bytes});
    return !ended_;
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

bool Input::discard_line() {
    auto feed = window().find('\n');
    for (std::size_t skipped = 0; feed == std::string_view::npos; feed = window().find('\n')) {
        skipped += window().size();
        if (skipped > longest_skipped_bytes) return false;
        begin_ = end_;
        if (!extend()) return true;
    }
    consume(feed + 1, 1);
    return true;
}

}  // namespace sjoule::sacct
