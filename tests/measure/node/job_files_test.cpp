#include "measure/node/job_files.hpp"

#include <gtest/gtest.h>

#include "core/model/ranges.hpp"

namespace sjoule {
namespace {

class WatchWithLimitation final : public FileWatch {
public:
    explicit WatchWithLimitation(std::string limitation) : limitation_{std::move(limitation)} {}

    bool follow(std::uint32_t, StepCgroup) override { return true; }
    void leave(StepCgroup) override {}
    std::map<std::uint32_t, JobFiles> read(const std::set<std::uint32_t>& jobs) override {
        most_jobs_read = std::max(most_jobs_read, jobs.size());
        std::map<std::uint32_t, JobFiles> found;
        for (const std::uint32_t job : jobs) found[job].slurm_queries = job;
        return found;
    }
    void forget(std::uint32_t) override {}
    [[nodiscard]] std::string limitation() const override { return limitation_; }

    std::size_t most_jobs_read = 0;

private:
    std::string limitation_;
};

NodeUsage usage_after_two_updates(const std::string& limitation) {
    WatchWithLimitation watch{limitation};
    JobFileTracker tracker{&watch};
    NodeUsage usage;
    tracker.begin_step(usage, "batch", StepCgroup{});
    tracker.update({&usage});
    tracker.update({&usage});
    return usage;
}

TEST(JobFileTracking, AJobIsToldOnceWhatTheKernelDoesNotShow) {
    const NodeUsage usage = usage_after_two_updates("except failed calls of stat");
    ASSERT_EQ(usage.notes.size(), 1U);
    EXPECT_EQ(usage.notes[0].text,
              "File operations were counted except failed calls of stat, because a node's kernel does not show those.");
    EXPECT_TRUE(usage_after_two_updates("").notes.empty());
}

TEST(JobFileTracking, ManyJobsAreReadAFewAtATimeAndEachGetsItsOwn) {
    WatchWithLimitation watch{""};
    JobFileTracker tracker{&watch};
    std::vector<NodeUsage> usages(100);
    for (NodeUsage& usage : usages) tracker.begin_step(usage, "batch", StepCgroup{});
    tracker.update(to_vector(usages, pointer_to));
    std::int64_t number = 0;
    for (const NodeUsage& usage : usages) EXPECT_EQ(usage.slurm_queries, ++number);
    EXPECT_LE(watch.most_jobs_read, 16U);
}

}  // namespace
}  // namespace sjoule
