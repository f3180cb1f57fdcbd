#include <atomic>
#include <deque>

#include "measure/node/sampler.hpp"
#include "measure/sensors/fake_node.hpp"

namespace sjoule::test {
namespace {

// Four GPUs that are busy for 2 s in every 10, each in another phase, under the real meters and sampler.
class Utilization : public FakeNode {
protected:
    static constexpr Duration period = 200ms;
    static constexpr int gpu_count = 4;

    Utilization() {
        here.gpu_clock = [this] { return at(clock.load()); };
        zone("intel-rapl:0", "package-0");
    }

    // Of the period that ends now.
    [[nodiscard]] int percent(int index) const {
        return (now - period + shift + index * 2400ms + 10s) % 10s < 2s ? 100 : 0;
    }

    void write_gpus() {
        for (int index = 0; index < gpu_count; ++index) {
            gpu(index, index, fmt::format("energy_mj {}\nbusy_percent {}\n", 1 + now / 10us, percent(index)));
            if (samples_kept == 0) continue;
            std::string lines;
            for (const auto& [time, percents] : samples)
                lines += fmt::format("{} {}\n", (time + 1000h).count(), percents.at(static_cast<std::size_t>(index)));
            root.put(fmt::format("gpus/{}.samples", index), lines);
        }
    }

    void start() {
        samples.push_back({now, {}});
        write_gpus();
        sampler.emplace(find_hardware(here, [] { return std::optional{Duration{}}; }), 10s, at(now), noon);
        sampler->wait_for_slow_meters(mono_now() + 60s);
    }

    JobRecorder& job_on(std::size_t index, Duration interval = 10s) {
        JobRecorder& job = sampler->job(sampler->begin_job(at(now)));
        job.holding().cores_by_socket = {1, 0};
        job.ask_for_interval(interval);
        job.gpus().hold(index, 1, 0);
        return job;
    }

    void run(Duration length) {
        for (const Duration end = now + length; now < end;) {
            now += period;
            samples.push_back({now, {percent(0), percent(1), percent(2), percent(3)}});
            while (samples.size() > samples_kept) samples.pop_front();
            if (sampler->next_due() > at(now)) continue;
            write_gpus();
            clock = now;
            sampler->tick(at(now));
            sampler->wait_for_slow_meters(mono_now() + 60s);
            sampler->settle(at(now));
        }
    }

    static std::vector<std::optional<std::int64_t>> percents_of(const JobRecorder& job) {
        std::vector<std::optional<std::int64_t>> values;
        for (const Series& series : job.snapshot().series) {
            if (series.metric != Metric::gpu_busy_percent) continue;
            for (const Point& point : series.points) values.push_back(point.value);
        }
        return values;
    }

    // The means of a meter that is polled in each period, and read every 10 s.
    std::vector<std::optional<double>> polled_means(const std::function<void()>& write) {
        std::vector<std::optional<double>> means;
        Meter& meter = *found().meters.back();
        for (const Duration end = now + 30s; now < end;) {
            clock = now += period;
            write();
            if (now % 10s == 0s) {
                means.push_back(meter.read().value().gpus.begin()->second.utilization);
            } else if (meter.needs_activity_polls()) {
                meter.poll_activity();
            }
        }
        return means;
    }

    // Whether the last GPU is polled after it has been read every second for a while.
    bool is_polled_between_short_intervals(const std::function<std::optional<int>()>& next_sample) {
        samples.push_back({now, {}});
        write_gpus();
        discover();
        Meter& meter = *found().meters.back();
        while (now < 20s) {
            clock = now += period;
            if (const auto value = next_sample()) samples.push_back({now, {0, 0, 0, *value}});
            while (samples.size() > samples_kept) samples.pop_front();
            if (now % 1s == 0s) {
                write_gpus();
                EXPECT_TRUE(meter.read().value().gpus.begin()->second.utilization);
            } else if (meter.needs_activity_polls()) {
                meter.poll_activity();
            }
        }
        return meter.needs_activity_polls();
    }

    std::atomic<Duration> clock{};
    Duration shift{};
    std::size_t samples_kept = 70;
    std::deque<std::pair<Duration, std::array<int, gpu_count>>> samples;
    std::optional<Sampler> sampler;
};

using Percents = std::vector<std::optional<std::int64_t>>;

TEST_F(Utilization, IsTheMeanOfEachIntervalInEveryPhase) {
    for (shift = 0s; shift < 2400ms; shift += period) {
        clock = now = {};
        samples.clear();
        start();
        const std::array jobs{&job_on(0), &job_on(1), &job_on(2), &job_on(3)};
        run(30s);
        for (JobRecorder* job : jobs) {
            EXPECT_EQ(percents_of(*job), (Percents{20, 20, 20})) << shift.count();
            EXPECT_EQ(job->usage().gpus.at(0).busy, 6s);
            EXPECT_EQ(job->usage().gpus.at(0).watched, 30s);
        }
    }
}

TEST_F(Utilization, ANeighbourWithAFinerIntervalDoesNotShortenTheMean) {
    start();
    const JobRecorder& fine = job_on(0, 1s);
    const JobRecorder& coarse = job_on(3);
    run(10s);
    EXPECT_EQ(percents_of(fine), (Percents{100, 100, 0, 0, 0, 0, 0, 0, 0, 0}));
    EXPECT_EQ(percents_of(coarse), Percents{20});
}

TEST_F(Utilization, SamplesThatCoverOnlyAPartOfTheIntervalGiveNoMean) {
    samples_kept = 20;
    start();
    JobRecorder& job = job_on(0);
    run(20s);
    EXPECT_EQ(percents_of(job), (Percents{{}, {}}));
    EXPECT_EQ(job.usage().gpus.at(0).watched, 0s);
}

TEST_F(Utilization, ADriverThatKeepsSamplesIsNotPolled) {
    samples.push_back({now, {}});
    write_gpus();
    discover();
    const auto means = polled_means([&] {
        samples.push_back({now, {0, 0, 0, percent(3)}});
        if (now % 10s == 0s) write_gpus();
    });
    for (const auto& mean : means) EXPECT_NEAR(mean.value(), 0.2, 1e-9);
    EXPECT_FALSE(found().meters.back()->needs_activity_polls());
}

TEST_F(Utilization, ShortIntervalsNeedNoPollsOnceTheSamplesHaveProvedThemselves) {
    EXPECT_FALSE(is_polled_between_short_intervals([&] { return percent(3); }));
}

TEST_F(Utilization, ShortIntervalsArePolledIfTheSamplesWouldNotCoverALongOne) {
    samples_kept = 20;
    EXPECT_TRUE(is_polled_between_short_intervals([&] { return percent(3); }));
}

TEST_F(Utilization, ShortIntervalsLoseNoMeanIfTheSamplesStopWhileTheGpuIsIdle) {
    EXPECT_TRUE(is_polled_between_short_intervals([&] { return now < 15s ? std::optional{100} : std::nullopt; }));
}

TEST_F(Utilization, ADriverThatKeepsNoSamplesIsPolled) {
    samples_kept = 0;
    write_gpus();
    discover();
    for (const auto& mean : polled_means([&] { write_gpus(); })) EXPECT_NEAR(mean.value(), 0.2, 1e-9);
    clock = now + 10s;
    EXPECT_FALSE(found().meters.back()->read().value().gpus.begin()->second.utilization);
}

TEST_F(Utilization, AnAmdGpuIsPolled) {
    const std::string folder = "sys/class/drm/card0/device/";
    root.put(folder + "vendor", "0x1002\n");
    root.put(folder + "hwmon/hwmon7/power1_average", "90000000\n");
    const auto write = [&] { root.put(folder + "gpu_busy_percent", fmt::format("{}\n", percent(1))); };
    write();
    discover();
    for (const auto& mean : polled_means(write)) EXPECT_NEAR(mean.value(), 0.2, 1e-9);
}

TEST(GpuHistory, AMeanThatWasHeldUntilAMarkIsCorrectedByLaterReadings) {
    GpuHistory history;
    GpuActivities activities;
    for (Duration time = 0s; time <= 100s; time += 1s) {
        activities["GPU-0"].utilization = time % 10s == 8s || time % 10s == 9s ? 1 : 0;
        history.add(at(time), activities);
        if (time % 10s == 2s || time % 10s == 9s) history.hold(at(time + 500ms), activities);
    }
    // Each hold after a burst enters 0.5 s too much, and the next burst makes up for it.
    const BusyTime time = history.between("GPU-0", at(10s), at(100s)).kernels;
    EXPECT_EQ(time.busy, 18s);
    EXPECT_EQ(time.watched, 90s);
}

}  // namespace
}  // namespace sjoule::test
