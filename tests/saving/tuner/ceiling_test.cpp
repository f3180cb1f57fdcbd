#include "saving/tuner/ceiling.hpp"

#include <gtest/gtest.h>

namespace sjoule {
namespace {

TEST(Ceiling, SlowsWorkThatIsBoundByTheClockByExactlyTheAllowance) {
    EXPECT_DOUBLE_EQ(ceiling_level(0.25), 0.8);
    EXPECT_DOUBLE_EQ(ceiling_level(0), 1);
}

TEST(Ceiling, IsKnownToSaveOnEveryFormOfTheA100AndOnTheSimulatedGpu) {
    for (const char* name : {"NVIDIA A100-SXM4-40GB", "NVIDIA A100 80GB PCIe", "A100-PCIE-40GB", "Simulated GPU"})
        EXPECT_TRUE(ceiling_is_known_to_save(name)) << name;
}

TEST(Ceiling, IsNotKnownToSaveOnOtherHardware) {
    for (const char* name : {"NVIDIA RTX A1000", "NVIDIA RTX A1000 Laptop GPU", "NVIDIA A10", "NVIDIA A40",
                             "NVIDIA H100 80GB HBM3", "AMD Instinct MI100", "Intel(R) Xeon(R) Platinum 8360Y", ""})
        EXPECT_FALSE(ceiling_is_known_to_save(name)) << name;
}

}  // namespace
}  // namespace sjoule
