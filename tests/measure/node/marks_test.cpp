#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "measure/node/mark_inbox.hpp"
#include "measure/node/package.hpp"
#include "measure/node/sampler.hpp"
#include "support/examples.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

// A job that has the whole of a node at 150 W, which is sampled every 10 s.
class MarkedJob : public testing::Test {
protected:
    MarkedJob() { job.holding().cores_by_socket = {2}; }

    void pass(Duration length) {
        const MonoTime end = now + length;
        while (sampler.next_due() <= end) {
            now = std::max(now, sampler.next_due());
            sampler.tick(now);
            sampler.settle(now);
            ++readings;
        }
        now = end;
    }

    void mark(const std::string& datagram) { job.take_mark(decode_mark(datagram).value(), now, now); }

    std::string names() {
        pass(2s);
        std::string all;
        for (const PhaseMark& each : job.usage().marks) all += each.name + " ";
        return all;
    }

    MonoTime now{1000s};
    Sampler sampler{two_cores({std::make_shared<Package>(now)}), 10s, now, noon};
    JobRecorder& job = sampler.job(sampler.begin_job(now));
    int readings = 0;
};

TEST_F(MarkedJob, AMarkIsAReadingUnlessThereWasOneInTheLastSecond) {
    pass(3s);
    mark(". phase load");
    pass(400ms);
    mark(". phase train");
    ASSERT_EQ(names(), "load train ");
    const auto& marks = job.usage().marks;
    EXPECT_EQ(marks[0].energy.total(), joules(450));
    EXPECT_EQ(marks[0].until_reading, 0s);
    EXPECT_EQ(marks[1].energy.total(), joules(510));
    EXPECT_EQ(marks[1].since_reading, 400ms);
    EXPECT_EQ(marks[1].until_reading, 600ms);
}

TEST_F(MarkedJob, AFloodCausesOneReadingASecondAndKeepsABoundedList) {
    for (int i = 0; i < 100'000; ++i) {
        mark(". phase p" + std::to_string(i));
        mark(". done " + std::to_string(i));
        pass(i < 300 ? 20ms : 10us);
    }
    EXPECT_LE(readings, 8);
    EXPECT_EQ(job.usage().marks.size(), most_phase_marks + 1);
    EXPECT_EQ(job.usage().marks.back().name, overflow_phase_name);
    EXPECT_EQ(job.usage().units_done, 99'999);
}

TEST_F(MarkedJob, ASlowerTaskOfTheSameStepRepeatsNothing) {
    for (const char* datagram : {"0.0 phase a", "0.0 phase b", "0.1 phase a", "0.0 phase a", "0.1 phase b",
                                 "0.1 phase a", "0.1 phase a", "0.1 phase c", "0.0 phase c", "1.0 phase a"})
        mark(datagram);
    EXPECT_EQ(names(), "a b a c a ");
}

TEST_F(MarkedJob, AScriptsRepeatCountsOnlyIfAStepMayHaveMarkedInBetween) {
    for (const char* datagram : {". phase io", ". phase io", "0.0 phase solve", ". phase io"}) mark(datagram);
    EXPECT_EQ(names(), "io solve io ");
    job.usage().job_node_count = 2;
    mark(". phase io");
    EXPECT_EQ(names(), "io solve io io ");
}

TEST_F(MarkedJob, UpdatesCarryTheMarksOnlyWhenTheyChangeAndAtTheEnd) {
    mark(". phase load");
    pass(2s);
    EXPECT_EQ(job.take_update().usage.marks.size(), 1);
    const NodeUsage again = job.take_update().usage;
    EXPECT_TRUE(again.marks.empty() && again.marks_sent_earlier);
    EXPECT_EQ(job.snapshot().usage.marks.size(), 1);
    job.end(now);
    sampler.sample(now);
    sampler.settle(now);
    EXPECT_EQ(job.take_update().usage.marks.size(), 1);
}

TEST(MarkInbox, AFloodIsSlowedAndItsLastMarkIsStillTaken) {
    const Scratch folder{"/tmp"};
    std::map<MarkInbox::Key, double> last;
    int floods = 0;
    MarkInbox inbox{{[&](MarkInbox::Key key, const Mark& mark, MonoTime) { last[key] = mark.units_done.value(); },
                     [](MarkInbox::Key) { ADD_FAILURE(); }, [&](MarkInbox::Key) { ++floods; }}};
    ASSERT_TRUE(inbox.open(7, geteuid(), folder / "7"));
    const MonoTime now = mono_now();
    for (int count = 1; count <= 2003; ++count) {
        ASSERT_TRUE(send_mark(folder / "7", {"", "", "", count}, 0s));
        inbox.take(now);
    }
    EXPECT_EQ(last[7], 2000);
    EXPECT_EQ(floods, 1);
    EXPECT_EQ(inbox.next_due(), now + 10ms);
    inbox.take_all_of(7);
    EXPECT_EQ(last[7], 2003);

    inbox.close_unless([](MarkInbox::Key) { return false; });
    EXPECT_FALSE(exists(folder / "7"));
    EXPECT_FALSE(send_mark(folder / "7", {"", "", "", 1}, 0s));
}

}  // namespace
}  // namespace sjoule::test
