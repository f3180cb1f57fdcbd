#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <ranges>
#include <string>
#include <string_view>

// A binary range coder whose odds adapt as it goes, so that a short run of numbers needs no table before it.
// What it writes is stored: change nothing here without a new format of block.
namespace sjoule::coding {

// The chance of a 0, which is the share seen so far until 255 bits have been, and then a moving average.
class Odds {
public:
    [[nodiscard]] std::uint32_t share_of(std::uint32_t range) const { return (range >> 16U) * of_zero_; }

    void learn(bool bit) {
        const std::uint32_t weight = weights.at(seen_);
        if (seen_ < 255) ++seen_;
        const std::uint32_t moved =
            bit ? of_zero_ - ((of_zero_ * weight) >> 16U) : of_zero_ + (((0xffffU - of_zero_) * weight) >> 16U);
        of_zero_ = static_cast<std::uint16_t>(std::clamp(moved, 32U, 0xffffU - 32U));
    }

private:
    static constexpr auto weights = [] {
        std::array<std::uint32_t, 256> all{};
        for (std::uint32_t seen = 0; seen < all.size(); ++seen) all.at(seen) = 0x50000U / (5 * seen + 9);
        return all;
    }();

    std::uint16_t of_zero_ = 0x8000;
    std::uint8_t seen_ = 0;
};

// A number is whether it is 0, how many digits it has, and its second digit, each by its odds; then the other digits.
struct NumberOdds {
    Odds is_zero;
    std::array<Odds, 64> length;
    std::array<Odds, 64> second_digit;
};

constexpr std::uint32_t least_range = 1U << 24U;
constexpr unsigned most_digits_at_once = 12;

class Encoder {
public:
    void bit(Odds& odds, bool value) {
        const std::uint32_t zero = odds.share_of(range_);
        narrow(value ? zero : 0, value ? range_ - zero : zero);
        odds.learn(value);
    }

    void digits(std::uint64_t value, unsigned count) {
        while (count > 0) {
            const unsigned now = std::min(count, most_digits_at_once);
            count -= now;
            const std::uint32_t unit = range_ >> now;
            narrow(unit * static_cast<std::uint32_t>((value >> count) & ((1U << now) - 1)), unit);
        }
    }

    void number(NumberOdds& odds, std::uint64_t value) {
        bit(odds.is_zero, value == 0);
        if (value == 0) return;
        const auto after_first = static_cast<unsigned>(std::bit_width(value)) - 1;
        for (unsigned place = 6, node = 1; place-- > 0;) {
            const bool digit = ((after_first >> place) & 1U) != 0;
            bit(odds.length.at(node), digit);
            node = 2 * node + (digit ? 1 : 0);
        }
        if (after_first == 0) return;
        bit(odds.second_digit.at(after_first), ((value >> (after_first - 1)) & 1U) != 0);
        digits(value, after_first - 1);
    }

    std::string finish() && {
        for (int i = 0; i < 4; ++i) shift_out();
        return std::move(bytes_);
    }

private:
    void narrow(std::uint32_t skip, std::uint32_t range) {
        low_ += skip;
        if (low_ < skip) {
            for (char& byte : std::views::reverse(bytes_)) {
                byte = static_cast<char>(static_cast<unsigned char>(byte) + 1U);
                if (byte != 0) break;
            }
        }
        for (range_ = range; range_ < least_range; range_ <<= 8U) shift_out();
    }

    void shift_out() {
        bytes_ += static_cast<char>(low_ >> 24U);
        low_ <<= 8U;
    }

    std::string bytes_;
    std::uint32_t low_ = 0;
    std::uint32_t range_ = 0xffffffff;
};

class Decoder {
public:
    explicit Decoder(std::string_view bytes) : bytes_{bytes} {
        for (int i = 0; i < 4; ++i) shift_in();
    }

    bool bit(Odds& odds) {
        const std::uint32_t zero = odds.share_of(range_);
        const bool value = code_ >= zero;
        narrow(value ? zero : 0, value ? range_ - zero : zero);
        odds.learn(value);
        return value;
    }

    std::uint64_t digits(unsigned count) {
        std::uint64_t value = 0;
        while (count > 0) {
            const unsigned now = std::min(count, most_digits_at_once);
            count -= now;
            const std::uint32_t unit = range_ >> now;
            const std::uint32_t piece = std::min(code_ / unit, (1U << now) - 1);
            narrow(unit * piece, unit);
            value = (value << now) | piece;
        }
        return value;
    }

    std::uint64_t number(NumberOdds& odds) {
        if (bit(odds.is_zero)) return 0;
        unsigned node = 1;
        while (node < 64) node = 2 * node + (bit(odds.length.at(node)) ? 1 : 0);
        const unsigned after_first = node - 64;
        if (after_first == 0) return 1;
        const std::uint64_t leading = bit(odds.second_digit.at(after_first)) ? 3 : 2;
        return (leading << (after_first - 1)) | digits(after_first - 1);
    }

    // A whole stream is read to its last byte and no further, which a damaged one seldom is.
    [[nodiscard]] bool ran_over() const { return read_ > bytes_.size(); }
    [[nodiscard]] bool ended_exactly() const { return read_ == bytes_.size() && code_ == 0; }

private:
    void narrow(std::uint32_t skip, std::uint32_t range) {
        code_ -= skip;
        for (range_ = range; range_ < least_range; range_ <<= 8U) shift_in();
    }

    void shift_in() {
        code_ = (code_ << 8U) | (read_ < bytes_.size() ? static_cast<unsigned char>(bytes_[read_]) : 0U);
        ++read_;
    }

    std::string_view bytes_;
    std::size_t read_ = 0;
    std::uint32_t code_ = 0;
    std::uint32_t range_ = 0xffffffff;
};

}  // namespace sjoule::coding
