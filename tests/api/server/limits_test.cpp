#include <future>
#include <latch>

#include "api/server/hub_fixture.hpp"
#include "api/server/request_limiter.hpp"
#include "core/system/pending_connections.hpp"
#include "store/upkeep/queue_worker.hpp"
#include "support/examples.hpp"

namespace sjoule::test {
namespace {

TEST(PendingConnections, ANewConnectionEvictsAStalledOneButNotARecentOne) {
    PendingConnections pending{{2, 3, 1s}};
    std::vector<int> evicted;
    const auto add = [&](const char* address, Duration at, int name) {
        return pending.add(address, MonoTime{at}, [&, name] { evicted.push_back(name); });
    };
    EXPECT_TRUE(add("b", 0s, 0) && add("a", 0s, 1) && add("a", 0s, 2));
    EXPECT_FALSE(add("a", 999ms, 3));
    EXPECT_FALSE(add("c", 999ms, 3));
    const auto fourth = add("a", 1s, 4);
    EXPECT_TRUE(add("c", 1s, 5));
    EXPECT_EQ(evicted, (std::vector{1, 0}));
    pending.remove(fourth.value());
    pending.remove(*fourth);
    EXPECT_TRUE(add("a", 1s, 6));
    EXPECT_EQ(evicted.size(), 2U);
}

TEST_F(Hub, AReportWaitsForNoLongRead) {
    std::latch all_read{4 + 8};
    std::latch released{1};
    const auto hold = [&](const auto&...) {
        all_read.count_down();
        released.wait();
    };
    std::vector<std::future<bool>> held;
    held.reserve(4 + 8 + 1);
    for (int i = 0; i < 4; ++i)
        held.push_back(std::async(std::launch::async, [&] { return queries.scan(hold).has_value(); }));
    for (int i = 0; i < 8; ++i)
        held.push_back(std::async(std::launch::async, [&] { return queries.read(hold).has_value(); }));
    all_read.wait();
    std::atomic<bool> is_released = false;
    held.push_back(std::async(std::launch::async, [&] { return queries.ledgers(noon, noon + 1h) && is_released; }));
    EXPECT_EQ(queries.job({{7}, {}, {}, true}, Viewer::root()).error().status, not_found);
    EXPECT_EQ(queries.job({{7}, {}, {}, false}, Viewer::root()).error().status, not_found);
    EXPECT_TRUE(queries.latest_ledgers());
    is_released = true;
    released.count_down();
    for (auto& read : held) EXPECT_TRUE(read.get());
}

TEST(RequestLimiter, AUsersTotalsWaitForTheirOwnUpToSixteenAndNothingElseDoes) {
    RequestLimiter limiter;
    std::vector permits{limiter.acquire(alice, Cost::totals).value(), limiter.acquire(alice, Cost::totals).value()};
    std::promise<void> refusal;
    std::atomic<int> answered = 0;
    std::vector<std::jthread> threads(15);
    for (auto& thread : threads) {
        thread = std::jthread{[&] {
            if (limiter.acquire(alice, Cost::totals)) {
                ++answered;
            } else {
                refusal.set_value();
            }
        }};
    }
    refusal.get_future().wait();
    EXPECT_EQ(answered, 0);
    EXPECT_TRUE(limiter.acquire(bob, Cost::totals));
    EXPECT_TRUE(limiter.acquire(alice, Cost::brief) && limiter.acquire(alice, Cost::graph));
    permits.clear();
    threads.clear();
    EXPECT_EQ(answered, 14);
}

TEST(QueueWorker, AsksLessOftenOfALongQueueOrASlowController) {
    EXPECT_EQ(pause_after_look(30s, 5000, 2s), 30s);
    EXPECT_EQ(pause_after_look(30s, 50'000, 20s), 5min);
    EXPECT_EQ(pause_after_look(30s, 10, 40s), 5min);
    EXPECT_EQ(pause_after_look(30s, 5'000'000, 0s), 15min);
    EXPECT_EQ(pause_after_look(1h, 50'000, 0s), 1h);
}

}  // namespace
}  // namespace sjoule::test
