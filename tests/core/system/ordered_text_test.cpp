#include "core/system/ordered_text.hpp"

#include <gtest/gtest.h>

#include <atomic>

namespace sjoule::test {
namespace {

void write_item_number(TextBuffer& out, std::size_t item) { out.put(std::to_string(item) + '\n'); }

TEST(OrderedText, KeepsTheOrderWithAnyNumberOfThreads) {
    for (const std::size_t count : {0U, 1U, 256U, 513U, 20'000U}) {
        TextBuffer expected;
        for (std::size_t item = 0; item < count; ++item) write_item_number(expected, item);
        for (const std::size_t threads : {1U, 2U, 4U}) {
            std::string all;
            EXPECT_TRUE(write_in_order(count, threads, write_item_number, [&](std::string_view text) {
                all += text;
                return Result<>{};
            }));
            EXPECT_TRUE(all == expected.view()) << count << " items in " << threads << " threads";
        }
    }
}

TEST(OrderedText, HoldsLittleTextWhenItemsAreLarge) {
    const std::string large(100'000, 'x');
    std::atomic<std::size_t> written = 0;
    std::size_t taken = 0;
    const auto write = [&](TextBuffer& out, std::size_t) {
        out.put(large);
        written += large.size();
    };
    EXPECT_TRUE(write_in_order(600, 2, write, [&](std::string_view text) {
        EXPECT_LE(written - taken, 2 * (bytes_per_mib + large.size()));
        taken += text.size();
        return Result<>{};
    }));
    EXPECT_EQ(taken, 600 * large.size());
}

TEST(OrderedText, StopsAtTheFirstFailure) {
    int calls = 0;
    const auto result = write_in_order(100'000, 4, write_item_number, [&](std::string_view) -> Result<> {
        if (++calls < 3) return {};
        return fail("the disk is full");
    });
    EXPECT_EQ(result.error().message, "the disk is full");
    EXPECT_EQ(calls, 3);
}

TEST(OrderedText, PassesOnAnExceptionFromAnyThread) {
    const auto write = [](TextBuffer&, std::size_t item) {
        if (item == 5000) throw std::bad_alloc{};
    };
    EXPECT_THROW((void)write_in_order(100'000, 4, write, [](std::string_view) { return Result<>{}; }), std::bad_alloc);
}

}  // namespace
}  // namespace sjoule::test
