#include <atomic>
#include <thread>

#include "core/system/clock.hpp"
#include "measure/node/hardware_search.hpp"
#include "measure/node/package.hpp"
#include "support/examples.hpp"

namespace sjoule::test {
namespace {

// It draws 400 W, on a thread, until it is told to hang.
class SlowMeter final : public Meter {
public:
    SlowMeter(Part part, Duration poll_every) : Meter{named(meter(part, 0), "slow", "IPMI")} {
        edit_info().can_block = true;
        edit_info().poll_every = poll_every;
    }

    Result<Reading> read() override {
        while (hung) {
            stuck = true;
            std::this_thread::sleep_for(1ms);
        }
        stuck = false;
        ++reads;
        return Reading{MonoTime{clock.load()}, {}, 400.0, {}};
    }

    std::atomic<Duration> clock;
    std::atomic<bool> hung = false;
    std::atomic<bool> stuck = false;
    std::atomic<int> reads = 0;
};

class Faults : public testing::Test {
protected:
    void SetUp() override { testing::internal::CaptureStderr(); }

    void TearDown() override {
        if (slow) slow->hung = false;
        if (!log_taken) log();
    }

    void start(Part part, Duration poll_every) {
        slow = std::make_shared<SlowMeter>(part, poll_every);
        slow->clock = now.time_since_epoch();
        if (part == Part::rest) package->edit_info().parent = 0;
        sampler.emplace(two_cores({slow, package}), 10s, now, noon);
        sampler->wait_for_slow_meters(mono_now() + 60s);
        job = &sampler->job(sampler->begin_job(now));
        job->holding() = {{2}, {{0, 1}}, true};
    }

    static void wait_until(const std::function<bool()>& condition) {
        while (!condition()) std::this_thread::sleep_for(1ms);
    }

    // Two reads, so that one has begun and been handed in since the clock moved.
    void pass(Duration span) {
        slow->clock = (now += span).time_since_epoch();
        if (slow->info().poll_every > Duration{} && !slow->hung) {
            wait_until([this, before = slow->reads.load()] { return slow->reads > before + 2; });
        }
        sampler->sample(now);
        if (!slow->hung) sampler->wait_for_slow_meters(mono_now() + 60s);
        sampler->settle(now);
    }

    std::string log() {
        log_taken = true;
        return testing::internal::GetCapturedStderr();
    }

    MonoTime now{1000s};
    std::shared_ptr<Package> package = std::make_shared<Package>(now);
    std::shared_ptr<SlowMeter> slow;
    std::optional<Sampler> sampler;
    JobRecorder* job = nullptr;
    bool log_taken = false;
};

TEST_F(Faults, AHungGpuIsWaitedForOnceAndUsedAgainWhenItAnswers) {
    start(Part::gpu, {});
    slow->hung = true;
    pass(2s);
    EXPECT_FALSE(sampler->settled(now));
    pass(5s);
    EXPECT_TRUE(sampler->settled(now));
    pass(1s);
    EXPECT_TRUE(sampler->settled(now));
    EXPECT_EQ(job->usage().energy.total(), joules(8L * 150));
    EXPECT_EQ(job->usage().energy.covered, 0s);

    slow->hung = false;
    wait_until([&] {
        sampler->settle(now);
        return sampler->meters().fault(0).empty();
    });
    for (int i = 0; i < 4; ++i) pass(10s);
    EXPECT_GE(job->usage().energy.covered, 30s);
    EXPECT_EQ(log(),
              "unit-tests: slow (IPMI) does not answer. Meanwhile the next source serves, or there is a gap.\n"
              "unit-tests: slow (IPMI) gives good readings again\n");
}

TEST_F(Faults, ABmcIsNeverWaitedForAndItsLastValueHoldsOnlyBriefly) {
    start(Part::rest, 1ms);
    pass(2s);
    slow->hung = true;
    wait_until([&] { return slow->stuck.load(); });
    for (int i = 0; i < 15; ++i) {
        pass(2s);
        ASSERT_TRUE(sampler->settled(now));
    }
    EXPECT_EQ(job->usage().energy.covered, 22s);
    EXPECT_EQ(job->usage().energy.total(), joules(22 * 400 + 10 * 150));
    EXPECT_TRUE(contains(job->usage().notes.at(0), "A node meter (IPMI) gave no usable readings"));

    slow->hung = false;
    pass(2s);
    const Duration covered = job->usage().energy.covered;
    pass(2s);
    EXPECT_EQ(job->usage().energy.covered, covered + 2s);
    const std::string logged = log();
    EXPECT_EQ(std::count(logged.begin(), logged.end(), '\n'), 1) << logged;
}

TEST_F(Faults, AMeterThatComesAndGoesIsLoggedOnce) {
    sampler.emplace(two_cores({package}), 10s, now, noon);
    for (int i = 0; i < 20; ++i) {
        package->broken = i % 2 == 0;
        sampler->sample(now += 10s);
    }
    EXPECT_EQ(log(), "unit-tests: package-0 is broken. Meanwhile the next source serves, or there is a gap.\n");
}

TEST_F(Faults, AMeterThatAppearsIsToldOfOnABusyNodeAndTakenUpOnAnEmptyOne) {
    sampler.emplace(two_cores({}), 10s, now, noon);
    HardwareSearch search{[&] { return two_cores({package}); }, 1min, now};
    const auto key = sampler->begin_job(now);
    now += 2min;
    wait_until([&] { return search.attend(*sampler, now); });
    EXPECT_TRUE(sampler->hardware().found.meters.empty());
    sampler->forget_job(key);
    now += 2min;
    wait_until([&] { return !search.attend(*sampler, now) && !sampler->hardware().found.meters.empty(); });
    sampler->take_ledger();
    sampler->sample(now += 2s);
    sampler->settle(now);
    EXPECT_EQ(sampler->take_ledger().at(0).balance.meter, joules(300));
}

}  // namespace
}  // namespace sjoule::test
