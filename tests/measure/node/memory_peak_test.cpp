#include "measure/node/memory_peak.hpp"

#include <random>

#include "support/examples.hpp"

namespace sjoule::test {
namespace {

// A cgroup as the kernel charges it: cold cache gives way at the limit, and the peak counts everything.
class ChargedCgroup {
public:
    explicit ChargedCgroup(std::int64_t limit_bytes) : limit_bytes_{limit_bytes} {}

    void hold(std::int64_t bytes) {
        held_ = bytes;
        true_peak = std::max(true_peak, bytes);
        settle();
    }
    void write(std::int64_t bytes) {
        cache_ += bytes;
        written_ += bytes;
        settle();
    }
    void read_from_disk(std::int64_t bytes) {
        cache_ += bytes;
        read_ += bytes;
        settle();
    }
    void delete_files() { cache_ = 0; }
    void read_from_another_jobs_cache(std::int64_t bytes) { read_ += bytes; }

    Consumption sample() {
        Consumption totals{.cpu_time = 1s,
                           .peak_memory_bytes = held_,
                           .peak_cache_bytes = {},
                           .oom_kills = 0,
                           .read_bytes = read_,
                           .write_bytes = written_};
        peak.take({held_, cache_, 0, cache_}, {held_ + cache_, kernel_peak_}, totals);
        peak.raise(totals);
        return totals;
    }

    MemoryPeak peak;
    std::int64_t true_peak = 0;

private:
    void settle() {
        cache_ = std::min(cache_, limit_bytes_ - held_);
        kernel_peak_ = std::max(kernel_peak_, held_ + cache_);
    }

    std::int64_t limit_bytes_;
    std::int64_t held_ = 0;
    std::int64_t cache_ = 0;
    std::int64_t read_ = 0;
    std::int64_t written_ = 0;
    std::int64_t kernel_peak_ = 0;
};

TEST(MemoryPeak, ASpikeBetweenSamplesIsNotHiddenByALaterFile) {
    ChargedCgroup job{100 * gib};
    job.hold(13 * gib);
    job.hold(0);
    job.sample();
    job.write(14 * gib);
    const Consumption used = job.sample();
    EXPECT_EQ(used.peak_memory_bytes, 13 * gib);
    EXPECT_EQ(used.memory_bound_bytes, 14 * gib);
}

TEST(MemoryPeak, AJobThatFillsItsLimitWithCacheStillHasACloseBound) {
    ChargedCgroup job{100 * gib};
    job.hold(2 * gib);
    for (int interval = 0; interval < 300; ++interval) {
        job.sample();
        job.write(gib);
    }
    const Consumption used = job.sample();
    EXPECT_EQ(used.peak_memory_bytes, 2 * gib);
    EXPECT_EQ(used.memory_bound_bytes, 3 * gib);
}

TEST(MemoryPeak, FilesThatAnotherJobIsChargedWithAreInTheBound) {
    ChargedCgroup job{100 * gib};
    job.hold(gib);
    job.sample();
    job.peak.note_largest_process(4 * gib);
    EXPECT_EQ(job.sample().memory_bound_bytes, 4 * gib);
    job.peak.note_mapped_files(10 * gib);
    EXPECT_EQ(job.sample().memory_bound_bytes, 11 * gib);
}

TEST(MemoryPeak, AFileInAnotherJobsCacheIsInTheBoundHoweverManySamplesOnePassTakes) {
    for (const int samples : {1, 5, 100}) {
        ChargedCgroup job{100 * gib};
        job.hold(gib);
        for (int sample = 0; sample < samples; ++sample) {
            job.read_from_another_jobs_cache(25 * gib / samples);
            job.sample();
        }
        EXPECT_EQ(job.sample().memory_bound_bytes, 26 * gib) << samples;
    }
}

TEST(MemoryPeak, TheCacheOfAJobsOutputDoesNotHideAFileInAnotherJobsCache) {
    ChargedCgroup job{100 * gib};
    for (int sample = 0; sample < 20; ++sample) {
        job.write(gib);
        job.read_from_another_jobs_cache(gib);
        job.sample();
    }
    EXPECT_GE(job.sample().memory_bound_bytes, 20 * gib);
}

TEST(MemoryPeak, ReadingNewDataFromDiskAddsOnlyOneIntervalOfItToTheBound) {
    ChargedCgroup job{100 * gib};
    job.hold(gib);
    for (int sample = 0; sample < 50; ++sample) {
        job.read_from_disk(gib);
        job.sample();
    }
    EXPECT_LE(job.sample().memory_bound_bytes, 3 * gib);
}

TEST(MemoryPeak, WorkAfterTheLastReadingMayHaveTakenMemory) {
    ChargedCgroup job{100 * gib};
    job.hold(gib);
    Consumption used = job.sample();
    *used.cpu_time += 1s;
    job.peak.take_unread_end(used);
    job.peak.raise(used);
    EXPECT_GT(used.memory_bound_bytes, 19 * gib);
}

TEST(MemoryPeak, WithoutTheKernelsPeakThereIsNoBound) {
    MemoryPeak peak;
    Consumption used;
    peak.note_largest_process(gib);
    peak.take_unread_end(used);
    peak.raise(used);
    EXPECT_EQ(used.memory_bound_bytes, std::nullopt);
}

TEST(MemoryPeak, TheTruePeakLiesBetweenThePeakAndTheBoundWhateverHappensBetweenSamples) {
    std::mt19937 random{16};
    const auto up_to = [&](std::int64_t most) { return std::uniform_int_distribution<std::int64_t>{0, most}(random); };
    for (int round = 0; round < 2000 && !HasFailure(); ++round) {
        ChargedCgroup job{64 * gib};
        for (int event = 0; event < 40; ++event) {
            const std::int64_t kind = up_to(9);
            if (kind < 3) job.hold(up_to(up_to(3) == 0 ? 60 * gib : gib));
            if (kind >= 3 && kind < 6) job.write(up_to(30 * gib));
            if (kind == 6) job.delete_files();
            if (kind < 7) continue;
            const Consumption used = job.sample();
            EXPECT_LE(used.peak_memory_bytes, job.true_peak) << round;
            EXPECT_GE(used.memory_bound_bytes, job.true_peak) << round;
        }
    }
}

}  // namespace
}  // namespace sjoule::test
