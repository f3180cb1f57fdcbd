#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <ranges>
#include <string>
#include <string_view>

// An adaptive binary range coder. Its probability models learn from the data, so a block needs no frequency table.
// Released stores hold its output, so any change to the bytes needs a new block format.
namespace sjoule::coding {

// The probability of a 0 bit. It is the frequency so far for the first 255 bits, and a moving average after that.
class BitModel {
public:
    [[nodiscard]] std::uint32_t zero_range(std::uint32_t range) const { return (range >> 16U) * zero_probability_; }

    void update(bool bit) {
        const std::uint32_t weight = weights.at(seen_);
        if (seen_ < 255) ++seen_;
        const std::uint32_t moved = bit ? zero_probability_ - ((zero_probability_ * weight) >> 16U)
                                        : zero_probability_ + (((0xffffU - zero_probability_) * weight) >> 16U);
        zero_probability_ = static_cast<std::uint16_t>(std::clamp(moved, 32U, 0xffffU - 32U));
    }

private:
    static constexpr auto weights = [] {
        std::array<std::uint32_t, 256> all{};
        for (std::uint32_t seen = 0; seen < all.size(); ++seen) all.at(seen) = 0x50000U / (5 * seen + 9);
        return all;
    }();

    std::uint16_t zero_probability_ = 0x8000;
    std::uint8_t seen_ = 0;
};

// An integer is coded much as in Elias gamma coding. A zero flag, the bit length and the second bit each have a model.
// The remaining bits are coded directly.
struct IntegerModel {
    BitModel is_zero;
    std::array<BitModel, 64> length;
    std::array<BitModel, 64> second_bit;
};

constexpr std::uint32_t renormalise_below = 1U << 24U;
constexpr unsigned max_direct_bits = 12;

class Encoder {
public:
    void bit(BitModel& model, bool value) {
        const std::uint32_t zero = model.zero_range(range_);
        narrow(value ? zero : 0, value ? range_ - zero : zero);
        model.update(value);
    }

    void direct_bits(std::uint64_t value, unsigned count) {
        while (count > 0) {
            const unsigned now = std::min(count, max_direct_bits);
            count -= now;
            const std::uint32_t unit = range_ >> now;
            narrow(unit * static_cast<std::uint32_t>((value >> count) & ((1U << now) - 1)), unit);
        }
    }

    void integer(IntegerModel& model, std::uint64_t value) {
        bit(model.is_zero, value == 0);
        if (value == 0) return;
        const auto exponent = static_cast<unsigned>(std::bit_width(value)) - 1;
        for (unsigned place = 6, node = 1; place-- > 0;) {
            const bool length_bit = ((exponent >> place) & 1U) != 0;
            bit(model.length.at(node), length_bit);
            node = 2 * node + (length_bit ? 1 : 0);
        }
        if (exponent == 0) return;
        bit(model.second_bit.at(exponent), ((value >> (exponent - 1)) & 1U) != 0);
        direct_bits(value, exponent - 1);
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
        for (range_ = range; range_ < renormalise_below; range_ <<= 8U) shift_out();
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

    bool bit(BitModel& model) {
        const std::uint32_t zero = model.zero_range(range_);
        const bool value = code_ >= zero;
        narrow(value ? zero : 0, value ? range_ - zero : zero);
        model.update(value);
        return value;
    }

    std::uint64_t direct_bits(unsigned count) {
        std::uint64_t value = 0;
        while (count > 0) {
            const unsigned now = std::min(count, max_direct_bits);
            count -= now;
            const std::uint32_t unit = range_ >> now;
            const std::uint32_t piece = std::min(code_ / unit, (1U << now) - 1);
            narrow(unit * piece, unit);
            value = (value << now) | piece;
        }
        return value;
    }

    std::uint64_t integer(IntegerModel& model) {
        if (bit(model.is_zero)) return 0;
        unsigned node = 1;
        while (node < 64) node = 2 * node + (bit(model.length.at(node)) ? 1 : 0);
        const unsigned exponent = node - 64;
        if (exponent == 0) return 1;
        const std::uint64_t leading = bit(model.second_bit.at(exponent)) ? 3 : 2;
        return (leading << (exponent - 1)) | direct_bits(exponent - 1);
    }

    // A whole stream is read to its last byte and no further, which a damaged one seldom is.
    [[nodiscard]] bool overran() const { return read_ > bytes_.size(); }
    [[nodiscard]] bool ended_exactly() const { return read_ == bytes_.size() && code_ == 0; }

private:
    void narrow(std::uint32_t skip, std::uint32_t range) {
        code_ -= skip;
        for (range_ = range; range_ < renormalise_below; range_ <<= 8U) shift_in();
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
