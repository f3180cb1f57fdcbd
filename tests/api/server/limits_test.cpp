#include <future>

#include "api/server/request_limiter.hpp"
#include "core/system/pending_connections.hpp"
#include "store/upkeep/slurm_watch.hpp"
#include "support/examples.hpp"

namespace sjoule::test {
namespace {

using Kind = Allowances::Kind;

TEST(Lobby, AStallerMakesRoomForANewcomerButACrowdDoesNotTurnOutItself) {
    Lobby lobby{{2, 3, 1s}};
    std::vector<int> turned_out;
    const auto enter = [&](const char* address, Duration at, int name) {
        return lobby.enter(address, MonoTime{at}, [&, name] { turned_out.push_back(name); });
    };
    EXPECT_TRUE(enter("b", 0s, 0) && enter("a", 0s, 1) && enter("a", 0s, 2));
    EXPECT_FALSE(enter("a", 999ms, 3));
    EXPECT_FALSE(enter("c", 999ms, 3));
    const auto fourth = enter("a", 1s, 4);
    EXPECT_TRUE(enter("c", 1s, 5));
    EXPECT_EQ(turned_out, (std::vector{1, 0}));
    lobby.leave(fourth.value());
    lobby.leave(*fourth);
    EXPECT_TRUE(enter("a", 1s, 6));
    EXPECT_EQ(turned_out.size(), 2U);
}

TEST(Allowances, AUsersTotalsWaitForTheirOwnUpToSixteenAndNothingElseDoes) {
    Allowances allowances;
    std::vector places{allowances.admit(alice, Kind::totals).value(), allowances.admit(alice, Kind::totals).value()};
    std::promise<void> refusal;
    std::atomic<int> answered = 0;
    std::vector<std::jthread> threads(15);
    for (auto& thread : threads) {
        thread = std::jthread{[&] {
            if (allowances.admit(alice, Kind::totals)) {
                ++answered;
            } else {
                refusal.set_value();
            }
        }};
    }
    refusal.get_future().wait();
    EXPECT_EQ(answered, 0);
    EXPECT_TRUE(allowances.admit(bob, Kind::totals));
    EXPECT_TRUE(allowances.admit(alice, Kind::brief) && allowances.admit(alice, Kind::graph));
    places.clear();
    threads.clear();
    EXPECT_EQ(answered, 14);
}

TEST(SlurmWatch, AsksLessOftenOfALongQueueOrASlowController) {
    EXPECT_EQ(pause_after_look(30s, 5000, 2s), 30s);
    EXPECT_EQ(pause_after_look(30s, 50'000, 20s), 5min);
    EXPECT_EQ(pause_after_look(30s, 10, 40s), 5min);
    EXPECT_EQ(pause_after_look(30s, 5'000'000, 0s), 15min);
    EXPECT_EQ(pause_after_look(1h, 50'000, 0s), 1h);
}

}  // namespace
}  // namespace sjoule::test
