// Logs of real hardware from ../shared/data/power, whose SOURCES.md has the credits and the figures expected here.
#include <nlohmann/json.hpp>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "measure/sensors/fake_node.hpp"
#include "support/paths.hpp"

namespace sjoule::test {
namespace {

using Row = std::vector<std::string>;

class Replay : public FakeNode {
protected:
    void SetUp() override {
        if (!exists(folder)) GTEST_SKIP() << "the power logs are not at " << folder;
    }

    [[nodiscard]] std::vector<Row> rows_of(const std::string& name) const {
        std::vector<Row> rows;
        const std::string text = read_file(folder + name).value();
        for (const auto line : split(trim(text), '\n')) {
            Row& row = rows.emplace_back();
            for (const auto cell : split(line, ',')) row.emplace_back(trim(cell));
        }
        return rows;
    }

    // "2023/07/14 10:12:46.483"
    static Duration time_of_day(const std::string& stamp) {
        return std::stoi(stamp.substr(11)) * 1h + std::stoi(stamp.substr(14)) * 1min +
               std::llround(std::stod(stamp.substr(17)) * 1000) * 1ms;
    }

    // As a GPU with no energy counter, or with one that adds up the same sensor.
    NodeBalance replay_nvidia_smi(const std::string& name, bool has_counter = false) {
        const auto rows = rows_of("nvidia-smi-" + name + ".csv");
        const auto column = [&](const char* title) {
            return static_cast<std::size_t>(std::find(rows[0].begin(), rows[0].end(), title) - rows[0].begin());
        };
        NodeBalance books;
        double millijoules = 0;
        for (std::size_t i = 1; i < rows.size(); ++i) {
            const double milliwatts = std::stod(rows[i].at(column("power.draw [W]"))) * 1000;
            if (i > 1) millijoules += milliwatts * to_seconds(time_of_day(rows[i][0]) - time_of_day(rows[i - 1][0]));
            gpu(0, 0,
                fmt::format("power_mw {:.0f}\ncelsius {}\n{}", milliwatts, rows[i].at(column("temperature.gpu")),
                            has_counter ? fmt::format("energy_mj {:.0f}\n", millijoules) : ""));
            if (i == 1) discover();
            if (i > 1) books += pass(time_of_day(rows[i][0]) - time_of_day(rows[i - 1][0]));
        }
        return books;
    }

    // Each value is a minute's mean, which the counter is read twice in. An empty one is a meter that fails.
    NodeBalance replay_rapl(const std::vector<std::optional<double>>& minutes) {
        const std::string counter = "sys/class/powercap/intel-rapl:0/energy_uj";
        here.nvml_library = root / "none.so";
        zone("intel-rapl:0", "package-0", "0\n");
        discover();
        NodeBalance books;
        std::int64_t microjoules = 0;
        for (const auto watts : minutes) {
            for (int half = 0; half < 2; ++half) {
                microjoules = (microjoules + energy_at(watts.value_or(100), 30s).value) % 262'143'328'850;
                root.put(counter, !watts && half == 0 ? "-1\n" : fmt::format("{}\n", microjoules));
                books += pass(30s);
            }
        }
        return books;
    }

    static double mean_watts(const NodeBalance& books) {
        return static_cast<double>(books.meter.value) / static_cast<double>(books.covered.count());
    }

    const std::string folder = data_path("power/");
};

TEST_F(Replay, GpuLogsGiveTheirJoules) {
    for (const auto& [name, expected] : {std::pair{"a100-step", 1776.0},
                                         {"rtx3090-step", 3814.0},
                                         {"k40m-step", 1233.0},
                                         {"a100-square-wave", 1309.0}}) {
        const auto replayed = static_cast<double>(whole_joules(replay_nvidia_smi(name).meter));
        std::cout << name << ": " << replayed << " J\n";
        EXPECT_NEAR(replayed, expected, expected / 100) << name;
    }
}

TEST_F(Replay, AStuckSensorIsFoundOutOnceTheGpuHasWarmed) {
    const NodeBalance books = replay_nvidia_smi("stuck-sensor");
    std::cout << "believed for " << whole_joules(books.meter) / 46.19L << " s\n";
    EXPECT_LT(books.meter, energy_at(46.19, 140s));
    EXPECT_EQ(ledger->meters().fault(0), "reading is frozen, though the load changed");
}

TEST_F(Replay, AnEnergyCounterThatAddsUpAStuckSensorIsFoundOutToo) {
    EXPECT_LT(replay_nvidia_smi("stuck-sensor", true).meter, energy_at(46.19, 140s));
}

TEST_F(Replay, DayLongJobsGiveTheirMeanWattsAcrossWrapsAndGaps) {
    for (const auto& [job, expected] : {std::pair{"1403244", 228.07}, std::pair{"1404397", 227.32}}) {
        const auto rows = rows_of(fmt::format("emmy-{}-rapl.csv", job));
        NodeBalance books;
        for (std::size_t node = 1; node < rows[0].size(); ++node) {
            std::vector<std::optional<double>> minutes;
            for (std::size_t i = 1; i < rows.size(); ++i) {
                const std::string& cell = rows[i].at(node);
                minutes.push_back(cell.empty() ? std::nullopt : std::optional{std::stod(cell)});
            }
            books += replay_rapl(minutes);
        }
        std::cout << job << ": " << mean_watts(books) << " W\n";
        EXPECT_NEAR(mean_watts(books), expected, expected / 100);
        EXPECT_NEAR(to_seconds(books.covered) / (32 * 86'400), 0.91, 0.02);
    }
}

TEST_F(Replay, AShortJobGivesItsMeanWatts) {
    const auto series =
        nlohmann::json::parse(read_file(folder + "fritz-398764.json").value())["cpu_power"]["node"]["series"][0];
    const auto watts = series["data"].get<std::vector<double>>();
    const double expected = series["statistics"]["avg"];
    EXPECT_NEAR(mean_watts(replay_rapl({watts.begin(), watts.end()})), expected, expected / 100);
}

}  // namespace
}  // namespace sjoule::test
