#include <random>
#include <regex>
#include <set>

#include "core/model/text.hpp"
#include "jobs/advice/case.hpp"
#include "jobs/advice/job_rules.hpp"

namespace sjoule::test {
namespace {

Case wasteful() { return Case{}.cpus(32, 0.25).memory(200, 10).limit(86400); }

TEST(JobAdvice, AHealthyJobGetsNone) {
    EXPECT_EQ(Case{}.ids(), Ids{});
    EXPECT_EQ(Case{2}.cpus(64, 0.95).gpus({0.9, 0.8}).partition("main", 64, 2, 256).ids(), Ids{});
    EXPECT_EQ(Case{}.accounted().ids(), Ids{});
}

TEST(JobAdvice, TheLargestLossComesFirst) {
    EXPECT_EQ(wasteful().ids(), (Ids{"cpu-low", "memory-unused", "time-unused"}));
    EXPECT_EQ(wasteful().gpus({0}).ids(), (Ids{"gpu-idle", "memory-unused", "cpu-low", "time-unused"}));
}

TEST(JobAdvice, OnlyAWholeSuccessfulRunShowsThatLessWouldDo) {
    for (const char* state : {"RUNNING", "FAILED", "CANCELLED", "NODE_FAIL"}) {
        EXPECT_EQ(wasteful().state(state).ids(), Ids{"cpu-low"}) << state;
        EXPECT_EQ(wasteful().state(state).changes(), "") << state;
    }
    EXPECT_EQ(wasteful().state("OUT_OF_MEMORY").ids(), Ids{"out-of-memory"});
}

TEST(JobAdvice, AShortJobHearsOnlyOfMemoryRunningOutAndOfSteps) {
    Case job = wasteful();
    job.job.elapsed_seconds = 300;
    EXPECT_EQ(job.ids().size(), 3);
    job.job.elapsed_seconds = 299;
    EXPECT_EQ(job.ids(), Ids{});
    job.job.numbered_steps = 500;
    EXPECT_EQ(job.state("OUT_OF_MEMORY").ids(), (Ids{"out-of-memory", "many-steps"}));
}

TEST(JobAdvice, UseIsNotJudgedFromPartOfTheRun) {
    Case missing = wasteful().gpus({0});
    missing.job.missing = {{"n1", notes::partly_watched()}};
    EXPECT_EQ(missing.ids(), Ids{"time-unused"});
    Case patchy = wasteful().gpus({0});
    patchy.job.used.energy.coverage = 0.8;
    EXPECT_EQ(patchy.ids(), Ids{"time-unused"});
}

TEST(JobAdvice, AHeterogeneousJobGetsNoSizesForItsParts) {
    Case job = wasteful();
    job.facts.heterogeneous = true;
    EXPECT_EQ(job.ids(), Ids{"time-unused"});
}

TEST(JobAdvice, ACommandOutsideSlurmGetsNone) {
    Case job = wasteful();
    job.job.id.reset();
    EXPECT_EQ(job.ids(), Ids{});
}

class RandomCases {
public:
    Case next() {
        Case job{pick<std::int64_t>({1, 1, 1, 2, 3, 16})};
        const std::int64_t seconds = between(200, 200'000);
        job.job.elapsed_seconds = static_cast<double>(seconds);
        job.limit((seconds / 60 + 1) * 60 * pick<std::int64_t>({1, 2, 6, 40}));
        const auto cpus = pick<std::int64_t>({1, 2, 3, 8, 48, 128});
        job.cpus(cpus, pick({0.0, 1.0 / static_cast<double>(cpus), 0.2, 0.5, 0.58, 0.97}));
        const auto memory_gib = pick<std::int64_t>({1, 4, 30, 250, 1500});
        job.memory(memory_gib, between(0, memory_gib / pick<std::int64_t>({1, 10})));
        job.gpus(pick<std::vector<double>>({{}, {}, {}, {0}, {0.1}, {0.9}, {0.9, 0, 0}, {0.1, 0.2, 0.1}}));
        if (seconds % 4 == 0) job.phases({{"load", 0.4, 0}, {"train", 0.6, 0.5}});
        job.facts.demand.gpu_bytes = between(0, 20) * gib;
        job.asked(pick({"", "--mem=1M --ntasks=1 --gres=gpu", "--mem-per-cpu=2000M --ntasks=2 --gpus=1 --exclusive"}));
        job.state(pick({"COMPLETED", "COMPLETED", "COMPLETED", "FAILED", "RUNNING", "TIMEOUT", "OUT_OF_MEMORY"}));
        job.job.numbered_steps = pick<std::int64_t>({0, 1, 1, 5000});
        job.facts.asked_all_memory = chance(8);
        job.facts.heterogeneous = chance(20);
        job.facts.demand.threads_per_core = pick<Count>({std::nullopt, std::nullopt, 1, 2});
        if (!chance(4)) job.partition("main", 128, pick<std::int64_t>({0, 4}), std::max<std::int64_t>(memory_gib, 512));
        if (chance(2)) job.partition("cpu", 128, 0, 256);
        if (chance(3)) job.accounted().facts.gpu_peak_utilization = pick<Real>({std::nullopt, 0.0, 0.1});
        if (chance(10)) press_shared_services(job.job);
        if (chance(3)) forget_something(job);
        return job;
    }

private:
    std::int64_t between(std::int64_t least, std::int64_t most) {
        return std::uniform_int_distribution{least, most}(random_);
    }
    bool chance(std::int64_t one_in) { return between(1, one_in) == 1; }

    template <class T>
    T pick(std::initializer_list<T> options) {
        return *(options.begin() + between(0, std::ssize(options) - 1));
    }

    void press_shared_services(Job& job) {
        const auto amount = [&] { return pick<std::int64_t>({0, 5000, 50'000'000}); };
        job.files = {{"/scratch", "lustre", FileSystemKind::shared, {}, amount(), amount()}};
        for (std::int64_t& count : job.files[0].counts.values) count = amount();
        job.used.io.slurm_queries = amount();
    }

    void forget_something(Case& example) {
        Job& job = example.job;
        pick({&job.cpus, &job.gpu_count, &job.numbered_steps, &job.time.limit_seconds, &job.used.memory.allocated_bytes,
              &job.used.memory.peak_bytes, &example.facts.demand.node_bytes})
            ->reset();
        if (chance(8)) job.used.energy.joules.reset();
        if (chance(4)) job.used.cpu = {};
        if (chance(8)) job.elapsed_seconds.reset();
        if (chance(8)) job.state.reset();
        if (chance(8)) {
            job.hosts.clear();
            job.node_count.reset();
        }
    }

    std::mt19937 random_{4};
};

using Options = std::map<std::string, std::string>;

Options options_in(const std::string& text) {
    static const std::regex valid{
        R"(--((nodes|ntasks|ntasks-per-node|cpus-per-(task|gpu)|gpus)=[1-9]\d*|gres=gpu:[1-9]\d*|partition=\w+|)"
        R"(mem(-per-cpu)?=[1-9]\d*[GM]|time=([1-9]\d*-)?[0-2]\d:[0-5]\d:00))"};
    constexpr std::string_view lead = "Try:  #SBATCH ";
    Options options;
    if (text.find(lead) == std::string::npos) return options;
    for (const auto word : words(std::string_view{text}.substr(text.find(lead) + lead.size()))) {
        EXPECT_TRUE(std::regex_match(word.begin(), word.end(), valid)) << text;
        options.emplace(word.substr(2, word.find('=') - 2), word.substr(word.find('=') + 1));
    }
    return options;
}

TEST(JobAdvice, LinesAreValidAndNeverSetOneOptionTwice) {
    RandomCases cases;
    std::set<std::string> fired;
    for (int round = 0; round < 5000 && !HasFailure(); ++round) {
        const Case example = cases.next();
        std::set<std::string> named;
        for (const Advice& advice : example.advice()) {
            fired.insert(advice.id);
            const Options options = options_in(advice.text);
            for (const auto& [name, value] : options) {
                EXPECT_TRUE(named.insert(name).second) << name << " in " << testing::PrintToString(example.ids());
            }
        }
    }
    for (const auto& rule : rules::job_rules()) EXPECT_TRUE(fired.contains(std::string{rule.spec.id})) << rule.spec.id;
}

}  // namespace
}  // namespace sjoule::test
