#include "core/model/measures.hpp"

#include <gtest/gtest.h>

#include <type_traits>

// measures.hpp gives these checks to static_assert, so a table that they refuse does not compile.
namespace sjoule::test {
namespace {

// The table has one row for each enumerator. Without these two constructors, a row or a column cannot be left out.
static_assert(!std::is_default_constructible_v<Measure>);
static_assert(!std::is_constructible_v<Measure, std::size_t, Metric, const char*, MeasureUnit, MeasureOf, const char*>);

auto table_with(Metric metric, auto&& change) {
    auto rows = measures;
    change(rows.at(static_cast<std::size_t>(metric)));
    return rows;
}

TEST(Measures, RowsOutOfOrderAreRefused) {
    auto rows = measures;
    std::swap(rows.at(5), rows.at(6));
    EXPECT_FALSE(rows_are_in_order(rows));
    std::swap(rows.at(5).number, rows.at(6).number);
    EXPECT_FALSE(rows_are_in_order(rows));
    EXPECT_FALSE(rows_are_in_order(table_with(Metric::node_stats, [](Measure& row) { row.number = 16; })));
}

TEST(Measures, ARowWithAnEmptyColumnIsRefused) {
    const Metric metric = Metric::gpu_busy_percent;
    EXPECT_FALSE(rows_are_complete(table_with(metric, [](Measure& row) { row.unit = {}; })));
    EXPECT_FALSE(rows_are_complete(table_with(metric, [](Measure& row) { row.dataset = ""; })));
    EXPECT_FALSE(rows_are_complete(table_with(metric, [](Measure& row) { row.graph.label = ""; })));
}

TEST(Measures, ANameThatIsUsedTwiceIsRefused) {
    const Metric metric = Metric::gpu_busy_percent;
    EXPECT_FALSE(names_are_unique(table_with(metric, [](Measure& row) { row.name = "read_bytes"; })));
    EXPECT_FALSE(names_are_unique(table_with(metric, [](Measure& row) { row.dataset = "read"; })));
    EXPECT_FALSE(names_are_unique(table_with(metric, [](Measure& row) { row.graph.panel = "gpu_memory"; })));
    EXPECT_FALSE(names_are_unique(table_with(Metric::write_bytes, [](Measure& row) { row.graph.label = "read"; })));
}

TEST(Measures, ANameThatAnOutputAlreadyHasOrCannotTakeIsRefused) {
    const Metric metric = Metric::gpu_celsius;
    EXPECT_FALSE(names_are_usable(table_with(metric, [](Measure& row) { row.dataset = "power"; })));
    EXPECT_FALSE(names_are_usable(table_with(metric, [](Measure& row) { row.gauge = "job_gpu_mean_watts"; })));
    EXPECT_FALSE(names_are_usable(table_with(metric, [](Measure& row) { row.gauge = "job gpu-clock"; })));
}

TEST(Measures, AGraphOrGaugeThatNoOutputWouldShowIsRefused) {
    EXPECT_FALSE(rows_fit_the_outputs(table_with(Metric::memory_bytes, [](Measure& row) { row.gauge = "memory"; })));
    EXPECT_FALSE(rows_fit_the_outputs(
        table_with(Metric::memory_bytes, [](Measure& row) { row.graph.style = GraphStyle::layer; })));
}

TEST(Measures, TheReleasedNumbersKeepTheirMeaning) {
    const std::vector<std::string_view> released{
        "cpu_joules",       "dram_joules",    "gpu_joules",          "rest_joules",       "cpu_milliseconds",
        "read_bytes",       "write_bytes",    "memory_bytes",        "cache_bytes",       "gpu_busy_percent",
        "gpu_memory_bytes", "gpu_sm_percent", "outside_cpu_percent", "suspended_percent", "node_in_bytes",
        "node_out_bytes",   "node_opens",     "node_stats"};
    EXPECT_EQ(std::vector(metric_names.begin(), metric_names.begin() + std::ssize(released)), released);
}

}  // namespace
}  // namespace sjoule::test
