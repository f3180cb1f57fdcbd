#include <random>

#include "core/model/mark.hpp"
#include "jobs/merge/merge.hpp"
#include "jobs/merge/summaries.hpp"
#include "support/examples.hpp"

namespace sjoule::test {
namespace {

// Each node draws 60 W for 40 s, and then 210 W for 60 s.
double joules_by(double seconds) { return 60 * std::min(seconds, 40.0) + 210 * std::max(seconds - 40, 0.0); }

NodeUsage metered_part(const std::string& node) {
    NodeUsage usage = part(node);
    usage.energy.by_quality = {joules(15'000)};
    return usage;
}

void add_mark(NodeUsage& usage, const std::string& name, double seconds, const std::string& step = "") {
    const auto time = std::llround(seconds * 1000) * 1ms;
    PhaseMark mark{name, step, noon + time};
    const Microjoules held = energy_at(50, time);
    mark.energy.charge(Part::cpu, Quality::measured, held, energy_at(joules_by(seconds), 1s) - held);
    mark.energy.covered = time;
    usage.marks.push_back(mark);
}

MergeContext with_series_every(int seconds) {
    MergeContext context;
    context.series_of = [seconds](const NodeUsage&) {
        Series series{Metric::cpu_joules, "package-0", noon, {}};
        for (int end = seconds; end <= 100; end += seconds)
            series.points.push_back({noon + end * 1s, std::llround(joules_by(end) - joules_by(end - seconds))});
        return std::vector{series};
    };
    return context;
}

Job with_phases(const std::vector<NodeUsage>& parts, const MergeContext& context = {}) {
    return merge_job(bind_attempts({slurm_job()}, parts), context);
}

TEST(Phases, ThePeakOfPowerIsAtLeastTheMeanOfEachPhase) {
    NodeUsage usage = metered_part("n1");
    add_mark(usage, "train", 40);
    MergeContext context;
    context.series = {{"n1", with_series_every(100).series_of(usage).at(0)}};
    EXPECT_EQ(with_phases({usage}, context).power.peak_watts, 210);
}

std::string phases_in(const Job& job) {
    std::string text;
    for (const PhaseFigures& phase : job.phases) {
        text += fmt::format("{} {} s {} J {}; ", phase.name, phase.elapsed_seconds.value(),
                            phase.energy.joules.value_or(-1), text_of(phase.energy.quality).value_or("unknown"));
    }
    return text;
}

bool has_code(const Job& job, std::string_view code) {
    return std::ranges::any_of(job.notes, [&](const Note& note) { return note.code == code; });
}

TEST(Phases, ANodeThatGotNoMarkIsDividedByItsSeries) {
    std::vector parts{metered_part("n1"), metered_part("n2")};
    add_mark(parts[0], "train", 40);
    EXPECT_EQ(phases_in(with_phases(parts, with_series_every(10))),
              "(start) 40 s 4800 J measured; train 60 s 25200 J measured; ");
    // The point from 25 s to 50 s has 3,000 J, of which three fifths go to the first phase.
    const Job thinned = with_phases(parts, with_series_every(25));
    EXPECT_EQ(phases_in(thinned), "(start) 40 s 5700 J apportioned; train 60 s 24300 J apportioned; ");
    EXPECT_EQ(thinned.phases[0].interpolated_seconds, 15);
    EXPECT_EQ(phases_in(with_phases(parts)), "(start) 40 s 8400 J estimated; train 60 s 21600 J estimated; ");
}

TEST(Phases, WithoutSeriesALongJobIsDividedByItsQuarterHours) {
    std::vector parts{metered_part("n1"), metered_part("n2")};
    for (NodeUsage& usage : parts) {
        usage.until = noon + 30min;
        usage.energy.covered = 30min;
    }
    add_mark(parts[0], "train", 40);
    parts[0].marks[0].at = noon + 15min;
    MergeContext context;
    context.quarters_of = [](const NodeUsage&) {
        return std::map{std::pair{noon, joules(1000)}, {noon + 15min, joules(14'000)}};
    };
    EXPECT_EQ(phases_in(with_phases(parts, context)), "(start) 900 s 3400 J measured; train 900 s 26600 J measured; ");
}

TEST(Phases, NodesThatGotTheSameMarksNeedNoSeriesAndMultiplyNothing) {
    std::vector parts{metered_part("n1"), metered_part("n2")};
    for (NodeUsage& usage : parts) {
        for (const auto& [name, seconds] : {std::pair{"a", 10}, {"b", 40}, {"a", 90}})
            add_mark(usage, name, seconds, "0");
        usage.units_done = 600;
    }
    MergeContext context;
    context.series_of = [](const NodeUsage&) -> std::vector<Series> { throw std::logic_error{"read"}; };
    const Job job = with_phases(parts, context);
    EXPECT_EQ(phases_in(job), "(start) 10 s 1200 J measured; a 40 s 7800 J measured; b 50 s 21000 J measured; ");
    EXPECT_EQ(summarise(job, {}).work.units, 600);
    EXPECT_EQ(summarise(job, {}).work.joules_per_unit, 50);
}

TEST(Phases, ANodeThatIsLateDoesNotBringBackAPhase) {
    std::vector parts{metered_part("n1"), metered_part("n2")};
    add_mark(parts[0], "a", 10, "0");
    add_mark(parts[0], "b", 20, "0");
    add_mark(parts[1], "a", 30, "0");
    add_mark(parts[1], "b", 40, "0");
    EXPECT_EQ(phases_in(with_phases(parts, with_series_every(10))),
              "(start) 10 s 1200 J measured; a 10 s 1200 J measured; b 80 s 27600 J measured; ");
}

TEST(Phases, ASilentNodeLowersTheCoverageAndMayHaveHadMarks) {
    std::vector parts{metered_part("n1")};
    add_mark(parts[0], "train", 40);
    const Job job = with_phases(parts);
    EXPECT_EQ(job.phases.at(1).energy.coverage, 0.5);
    EXPECT_TRUE(has_code(job, "marks-maybe-lost"));
}

TEST(Phases, SuspensionIsLeftOutAndUnknownEnergyStaysUnknown) {
    std::vector parts{metered_part("n1"), metered_part("n2")};
    parts[0].marks = {{"train", "", noon + 40s, {}, 30s}};
    parts[0].units_done = 5;
    for (NodeUsage& usage : parts) {
        usage.energy = {};
        usage.suspended = 35s;
    }
    const Job job = with_phases(parts);
    EXPECT_EQ(phases_in(job), "(start) 10 s -1 J unknown; train 55 s -1 J unknown; ");
    EXPECT_EQ(job.work.joules_per_unit, std::nullopt);
}

TEST(Phases, AnyMarksAddUpToTheJobAndAreBounded) {
    for (unsigned seed = 1; seed <= 50; ++seed) {
        std::mt19937 random{seed};
        std::vector parts{metered_part("n1"), metered_part("n2")};
        for (NodeUsage& usage : parts) {
            for (double at = 0; (at += static_cast<double>(random() % (seed * 300UL)) / 1000) < 100;)
                add_mark(usage, "p" + std::to_string(random() % 9), at, std::to_string(random() % 1000));
        }
        const Job job = with_phases(parts, seed % 2 == 0 ? with_series_every(10) : MergeContext{});
        double sum = 0;
        double seconds = 0;
        std::size_t spans = 0;
        for (const PhaseFigures& phase : job.phases) {
            EXPECT_GE(phase.energy.used_joules, 0) << seed;
            sum += phase.energy.joules.value();
            seconds += phase.elapsed_seconds.value();
            spans += phase.spans.size();
        }
        EXPECT_EQ(sum, 30'000) << seed;
        EXPECT_NEAR(seconds, 100, 1e-6) << seed;
        EXPECT_LE(spans, most_phase_marks + 2) << seed;
        EXPECT_EQ(has_code(job, "too-many-phases"), spans == most_phase_marks + 2) << seed;
    }
}

}  // namespace
}  // namespace sjoule::test
