#include "core/model/decimal.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <bit>
#include <random>
#include <vector>

namespace sjoule::test {
namespace {

// Round decimals, the halves between them, their neighbours, and numbers of any size.
std::vector<double> awkward_numbers() {
    std::vector<double> numbers{-0.0,  -1.5,         1e9,      1e11,      1e15,     1e16,
                                1e300, std::nan(""), HUGE_VAL, -HUGE_VAL, 99.99999, 9.96};
    std::mt19937_64 random{3};
    for (int i = 0; i < 2000; ++i) {
        for (const double scale : {1.0, 1e1, 1e2, 1e3, 1e4, 1e5}) {
            const double round = i / scale;
            numbers.insert(numbers.end(), {round, std::nextafter(round, 0.0), std::nextafter(round, 1e9),
                                           static_cast<double>(random() >> (random() % 64)) / scale});
        }
        numbers.push_back(std::bit_cast<double>(random()));
    }
    return numbers;
}

TEST(Decimal, EachFormIsThatOfFmt) {
    for (const double number : awkward_numbers()) {
        for (const int decimals : {0, 1, 2, 4, 9})
            ASSERT_EQ(with_decimals(number, decimals), fmt::format("{:.{}f}", number, decimals)) << number;
        for (const int digits : {2, 6})
            ASSERT_EQ(with_digits(number, digits), fmt::format("{:.{}g}", number, digits)) << number;
        TextBuffer text;
        write_shortest(text, number);
        ASSERT_EQ(text.view(), fmt::format("{}", number));
    }
}

}  // namespace
}  // namespace sjoule::test
