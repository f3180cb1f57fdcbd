#include "output/hdf5/node_table.hpp"

#include <gtest/gtest.h>

#include "support/examples.hpp"

namespace sjoule::test {
namespace {

double value_with_two_components(Metric metric) {
    const Series series{metric, "", noon, {{noon + 1s, 40}}};
    return table_of({series, series}).columns.at({metric, ""}).at(0);
}

TEST(NodeTable, AddsUpTheOwnUseOfTwoComponentsButNotWhatBothObserve) {
    for (const Metric own : {Metric::cpu_joules, Metric::gpu_joules, Metric::read_bytes, Metric::memory_bytes})
        EXPECT_EQ(value_with_two_components(own), 80) << measure_of(own).name;
    for (const Metric shared :
         {Metric::node_in_bytes, Metric::outside_cpu_percent, Metric::suspended_percent, Metric::gpu_busy_percent})
        EXPECT_EQ(value_with_two_components(shared), 40) << measure_of(shared).name;
}

}  // namespace
}  // namespace sjoule::test
