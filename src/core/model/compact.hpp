#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

// Small forms of numbers and text, for records of which a million are in memory at once.
namespace sjoule {

// An optional number that takes no more room than the number. Its type's highest value stands for unknown, so it is
// only for types so wide that Slurm never gives that value as a figure. A narrower number is a std::optional.
template <class Number>
class Packed {
    static_assert(sizeof(Number) >= 4);

public:
    constexpr Packed() = default;
    constexpr Packed(Number value) : value_{value} {}
    constexpr Packed(std::optional<Number> value) : value_{value.value_or(unknown)} {}

    constexpr explicit operator bool() const { return value_ != unknown; }
    constexpr Number operator*() const { return value_; }
    [[nodiscard]] constexpr Number value_or(Number otherwise) const { return *this ? value_ : otherwise; }

    template <class Wide = Number>
    [[nodiscard]] constexpr std::optional<Wide> unpacked() const {
        return *this ? std::optional{static_cast<Wide>(value_)} : std::nullopt;
    }

    bool operator==(const Packed&) const = default;

private:
    static constexpr Number unknown = std::numeric_limits<Number>::max();
    Number value_ = unknown;
};

// A text that a WordPool keeps, and that is valid for as long as the pool. Empty is unknown.
class Word {
public:
    Word() = default;

    [[nodiscard]] std::string_view view() const { return text_ != nullptr ? *text_ : std::string_view{}; }
    [[nodiscard]] bool empty() const { return text_ == nullptr; }
    // The same for equal words of one pool, and quicker to hash.
    [[nodiscard]] const void* identity() const { return text_; }
    bool operator==(const Word& other) const { return text_ == other.text_ || view() == other.view(); }

private:
    friend class WordPool;
    explicit Word(const std::string_view* text) : text_{text} {}

    const std::string_view* text_ = nullptr;
};

// Keeps each text once. Moving it leaves its words valid.
class WordPool {
public:
    WordPool();
    WordPool(WordPool&& other) noexcept;
    WordPool& operator=(WordPool&& other) noexcept;
    ~WordPool();

    Word add(std::string_view text);
    // A hint that the text will soon be added, which hides some of the wait for memory.
    void expect(std::string_view text) const;

private:
    struct Contents;
    std::unique_ptr<Contents> contents_;
};

}  // namespace sjoule
