#include "core/system/resident_code.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>

#include "core/system/file.hpp"

namespace sjoule::test {
namespace {

// Its middle is far from any other constant.
const std::array<char, 262'144> large_constant{1};

char* page_in_large_constant() {
    const char* middle = &large_constant.at(large_constant.size() / 2);
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): a test writes there as a debugger would.
    return const_cast<char*>(middle - reinterpret_cast<std::uintptr_t>(middle) % static_cast<unsigned>(getpagesize()));
}

char first_byte_of(const volatile char* page) { return *page; }

std::int64_t resident_file_kib() {
    return keyed_integer(read_file("/proc/self/smaps_rollup").value(), "Rss").value() -
           keyed_integer(read_file("/proc/self/smaps_rollup").value(), "Anonymous").value();
}

TEST(ResidentCode, WhatIsReleasedComesBackTheSame) {
    const std::int64_t before = resident_file_kib();
    release_unchanged_code();
    EXPECT_LT(resident_file_kib(), before * 3 / 4);
    EXPECT_EQ(first_byte_of(large_constant.data()), 1);
}

TEST(ResidentCodeDeathTest, APageThatWasPatchedIsKept) {
    const auto patch_and_release = [] {
        char* page = page_in_large_constant();
        mprotect(page, 1, PROT_READ | PROT_WRITE | PROT_EXEC);
        *static_cast<volatile char*>(page) = 7;
        release_unchanged_code();
        _exit(first_byte_of(page));
    };
    EXPECT_EXIT(patch_and_release(), testing::ExitedWithCode(7), "");
}

}  // namespace
}  // namespace sjoule::test
