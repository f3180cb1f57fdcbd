// savings-plan truth SEEDS [DAYS]: the plan for made-up years beside their truth. With DAYS it sees only so many of
//                                  each year. It fails if a whole year's range misses the truth, or its sum exceeds it.
// savings-plan speed JOBS:         the CPU time of the idle estimate and the plan, for a year of about so many jobs.
// savings-plan dump JOBS, grid:    that year as sacct prints it, and its intensities, on standard output.
#include <fmt/core.h>

#include <ctime>

#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "site/plan/planned_dump.hpp"

namespace sjoule::test {
namespace {

// The least and the most of some ratios.
struct Spread {
    Real least;
    Real most;

    void add(double part, double whole) {
        if (whole <= 0) return;
        lower_to(least, {part / whole});
        raise_to(most, {part / whole});
    }
    [[nodiscard]] std::string text() const {
        return least && most ? fmt::format("{:.2f} to {:.2f}", *least, *most) : "none";
    }
};

struct LeverScore {
    int held = 0;
    double true_share = 0;
    Spread low;
    Spread likely;
    Spread high;
};

bool judge_site(const MadeUpSite& site, int seeds, int days, std::string& totals) {
    std::map<std::string, LeverScore> scores;
    Spread idle;
    Spread lows;
    Spread sum;
    for (int seed = 1; seed <= seeds; ++seed) {
        const MadeUpYear year{site, static_cast<std::uint64_t>(seed)};
        const MadeUpTruth truth = year.truth();
        const PlannedDump dump{dump_of(year, seed * 37 % (366 - days), days), year.intensities()};
        double low_kwh = 0;
        double kwh = 0;
        for (const Lever& lever : dump.plan().levers) {
            const JudgedLever each = judged(lever, truth);
            LeverScore& score = scores[lever.id];
            score.held += each.holds() ? 1 : 0;
            score.true_share += truth.kwh.at(lever.id) / truth.all_kwh / seeds;
            score.low.add(each.low, each.truth);
            score.likely.add(each.likely, each.truth);
            score.high.add(each.high, each.truth);
            low_kwh += lever.low_kwh.value_or(0);
            kwh += lever.kwh.value_or(0);
        }
        idle.add(kwh_in(dump.idle()) * site.idle_factor * 365 / days, truth.idle_kwh);
        lows.add(low_kwh, truth.joint_kwh);
        sum.add(kwh, truth.joint_kwh);
    }
    for (const auto& [id, score] : scores) {
        fmt::print("| {} | `{}` | {:.1f}% | {} of {} | {} | {} | {} |\n", site.name, id, 100 * score.true_share,
                   score.held, seeds, score.low.text(), score.likely.text(), score.high.text());
    }
    totals += fmt::format("| {} | {} | {} | {} |\n", site.name, lows.text(), sum.text(), idle.text());
    // No plan can know that hardware draws less than the model says.
    const Spread& bounded = site.idle_factor < 1 ? lows : sum;
    return bounded.most <= 1 &&
           std::ranges::all_of(scores, [&](const auto& each) { return each.second.held == seeds; });
}

int print_truth(int seeds, int days) {
    fmt::print("| Site | Lever | True saving | Holds it | Low | Figure | High |\n|---|---|--:|--:|--:|--:|--:|\n");
    std::string totals = "| Site | Sum of the low ends | Sum of the figures | Idle estimate |\n|---|--:|--:|--:|\n";
    bool holds = true;
    for (const MadeUpSite& site : made_up_sites()) holds = judge_site(site, seeds, days, totals) && holds;
    fmt::print("\n{}", totals);
    return holds || days < 365 ? 0 : 1;
}

// A million jobs run on 434 nodes.
MadeUpYear year_of_about(int jobs) {
    const int nodes = std::max(jobs / 2300, 8);
    return {{"large", nodes - nodes / 6, nodes / 6, 0.65, false, 1, 1, 5}, 1};
}

int print_speed(int jobs) {
    const MadeUpYear year = year_of_about(jobs);
    std::string text;
    const std::int64_t written = year.write_dump([&](std::string_view rows) { text += rows; });
    std::clock_t last = std::clock();
    const auto lap = [&] {
        const std::clock_t before = std::exchange(last, std::clock());
        return static_cast<double>(last - before) / CLOCKS_PER_SEC;
    };
    const PlannedDump dump{text, year.intensities()};
    const double reading = lap();
    const bool knows_idle = !dump.idle().is_unknown;
    const double idle = lap();
    const bool knows_levers =
        std::ranges::all_of(dump.plan().levers, [](const Lever& lever) { return lever.kwh >= 0; });
    fmt::print("{} jobs, in seconds of CPU time: {:.1f} to read, {:.1f} for the idle estimate, {:.1f} for the plan\n",
               written, reading, idle, lap());
    return knows_idle && knows_levers ? 0 : 1;
}

int run_savings_bench(const std::vector<std::string_view>& words) {
    const auto number = [&](std::size_t i, int usual) {
        return i < words.size() ? parse_integer<int>(words[i]).value_or(0) : usual;
    };
    if (words.empty() || number(1, 1) < 1 || number(2, 1) < 1 || number(2, 1) > 365) return 2;
    if (words[0] == "truth") return print_truth(number(1, 1), number(2, 365));
    if (words[0] == "speed") return print_speed(number(1, 1));
    if (words[0] == "dump") {
        year_of_about(number(1, 1)).write_dump([](std::string_view rows) { fmt::print("{}", rows); });
        return 0;
    }
    if (words[0] != "grid") return 2;
    fmt::print("datetime,intensity\n");
    for (const IntensitySlot& slot : year_of_about(1).intensities())
        fmt::print("{},{:.1f}\n", format_timestamp(slot.from), slot.intensity);
    return 0;
}

}  // namespace
}  // namespace sjoule::test

int main(int argc, char** argv) try {
    return sjoule::test::run_savings_bench({argv + 1, argv + argc});
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
}
