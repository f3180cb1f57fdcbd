#include "core/system/shared_library.hpp"

#include <gtest/gtest.h>

#include "support/paths.hpp"

namespace sjoule::test {
namespace {

bool has_symbol(SharedLibrary library, const char* name) { return library.find<void*>(name) != nullptr; }

TEST(SharedLibrary, AnyReleaseOnTheSystemServes) {
    EXPECT_TRUE(has_symbol(SharedLibrary::first_of({"libm.so.7", "libm.so.6"}, ""), "cos"));
    EXPECT_FALSE(SharedLibrary::first_of({"libm.so.7", "libm.so.8"}, "").complete());
}

TEST(SharedLibrary, AModulesOlderReleaseComesBeforeTheSystemsNewerOne) {
    EXPECT_TRUE(has_symbol(SharedLibrary::first_of({"libm.so.6", "libnvidia-ml.so.1"}, build_path("simulated")),
                           "nvmlInit_v2"));
}

}  // namespace
}  // namespace sjoule::test
