#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

// Exponential Golomb codes. They take a little more room than the range coder's, and are read many times faster.
// Stores hold this output, so any change to the bits needs a new block format.
//
// A number of order k begins with as many 0 bits as it has bits beyond k, and a 1. Its own bits follow, without a
// leading 1 that those zeros imply. Bytes are filled from their lowest bit.
namespace sjoule::coding {

// A list is coded in groups. Each has a flag for "all are 0", or else the order that suits it.
constexpr std::size_t numbers_in_a_group = 32;
constexpr unsigned bits_of_an_order = 6;

class GolombWriter {
public:
    void bits(std::uint64_t value, unsigned count) {
        while (count > 0) {
            if (free_bits_ == 0) {
                bytes_ += '\0';
                free_bits_ = 8;
            }
            const unsigned now = std::min(count, free_bits_);
            const std::uint64_t piece = (value & ((1U << now) - 1)) << (8 - free_bits_);
            bytes_.back() = static_cast<char>(static_cast<unsigned char>(bytes_.back()) | piece);
            value >>= now;
            count -= now;
            free_bits_ -= now;
        }
    }

    void flag(bool value) { bits(value ? 1 : 0, 1); }

    void number(std::uint64_t value, unsigned order = 0) {
        const unsigned beyond = bits_beyond(value, order);
        bits(0, beyond);
        flag(true);
        bits(value, order + std::max(beyond, 1U) - 1);
    }

    void numbers(std::span<const std::uint64_t> all) {
        for (std::size_t first = 0; first < all.size(); first += numbers_in_a_group) {
            const auto group = all.subspan(first, std::min(numbers_in_a_group, all.size() - first));
            const bool are_zero = std::ranges::max(group) == 0;
            flag(are_zero);
            if (are_zero) continue;
            const unsigned order = best_order(group);
            bits(order, bits_of_an_order);
            for (const std::uint64_t value : group) number(value, order);
        }
    }

    std::string finish() && { return std::move(bytes_); }

private:
    static unsigned bits_beyond(std::uint64_t value, unsigned order) {
        return static_cast<unsigned>(std::bit_width(value >> order));
    }

    // It is near the mean width.
    static unsigned best_order(std::span<const std::uint64_t> group) {
        std::size_t widths = 0;
        for (const std::uint64_t value : group) widths += bits_beyond(value, 0);
        const auto lower = static_cast<unsigned>(std::min<std::size_t>(widths / group.size(), 62));
        const auto length_with = [&](unsigned order) {
            unsigned length = 0;
            for (const std::uint64_t value : group) length += order + std::max(2 * bits_beyond(value, order), 1U);
            return length;
        };
        return length_with(lower) <= length_with(lower + 1) ? lower : lower + 1;
    }

    std::string bytes_;
    unsigned free_bits_ = 0;
};

// Past the end it reads zeros.
class GolombReader {
public:
    explicit GolombReader(std::string_view bytes) : bytes_{bytes} {}

    std::uint64_t bits(unsigned count) {
        std::uint64_t value = 0;
        for (unsigned done = 0; done < count; done += sure_bits) {
            const unsigned now = std::min(count - done, sure_bits);
            value |= lowest(peek(), now) << done;
            position_ += now;
        }
        return value;
    }

    bool flag() { return bits(1) == 1; }

    std::uint64_t number(unsigned order = 0) {
        unsigned beyond = 0;
        while (!flag() && order + beyond < 64) ++beyond;
        if (beyond == 0) return bits(order);
        return bits(order + beyond - 1) | (std::uint64_t{1} << (order + beyond - 1));
    }

    void numbers(std::span<std::uint64_t> all) {
        for (std::size_t first = 0; first < all.size(); first += numbers_in_a_group) {
            const auto group = all.subspan(first, std::min(numbers_in_a_group, all.size() - first));
            if (flag()) {
                std::ranges::fill(group, 0);
            } else {
                read_group(group, static_cast<unsigned>(bits(bits_of_an_order)));
            }
        }
    }

    [[nodiscard]] bool overran() const { return position_ > 8 * bytes_.size(); }
    // The bytes after the one that was read last.
    [[nodiscard]] std::string_view rest() const { return bytes_.substr(std::min((position_ + 7) / 8, bytes_.size())); }

private:
    static constexpr unsigned sure_bits = 56;  // Of those that peek() gives.

    static std::uint64_t lowest(std::uint64_t word, unsigned count) { return word & ((std::uint64_t{1} << count) - 1); }

    [[nodiscard]] std::uint64_t peek() const {
        const std::size_t first = position_ / 8;
        std::uint64_t word = 0;
        if (std::endian::native == std::endian::little && first + sizeof word <= bytes_.size()) {
            std::memcpy(&word, bytes_.data() + first, sizeof word);
        } else {
            for (std::size_t i = 0; i < sizeof word && first + i < bytes_.size(); ++i)
                word |= std::uint64_t{static_cast<unsigned char>(bytes_[first + i])} << (8 * i);
        }
        return word >> (position_ % 8);
    }

    // It gives what number() would, but takes a short number from one word.
    void read_group(std::span<std::uint64_t> group, unsigned order) {
        for (std::uint64_t& value : group) {
            const std::uint64_t word = peek();
            const auto beyond = static_cast<unsigned>(std::countr_zero(word | (std::uint64_t{1} << sure_bits)));
            // Unlike a test of `beyond`, this needs no branch.
            const auto implied = static_cast<unsigned>(~word & 1U);
            const unsigned count = order + beyond - implied;
            if (beyond + 1 + count > sure_bits) {
                value = number(order);
                continue;
            }
            position_ += beyond + 1 + count;
            value = lowest(word >> (beyond + 1), count) | (std::uint64_t{implied} << count);
        }
    }

    std::string_view bytes_;
    std::size_t position_ = 0;  // In bits.
};

}  // namespace sjoule::coding
