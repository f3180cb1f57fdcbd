#include "settings/carbon_keys.hpp"
#include "store/queries/store_source.hpp"
#include "support/simulated_hub.hpp"

namespace sjoule::test {
namespace {

class HubGrid : public SimulatedHub {
protected:
    using Kind = GridQuestion::Kind;
    using Minutes = std::vector<std::int64_t>;

    HubGrid() : SimulatedHub{{Role::grid}} { settings.carbon.provider = "neso"; }

    // The whole minutes from each request of that kind to the next.
    [[nodiscard]] Minutes pauses_between(Kind kind) const {
        Minutes pauses;
        std::optional<WallTime> last;
        for (const auto& [time, question] : grid_requests) {
            if (question.kind != kind) continue;
            if (last) pauses.push_back((time - *last) / 1min);
            last = time;
        }
        return pauses;
    }

    WallTime stored_without_a_gap_from(WallTime since) {
        IntensitySlots slots;
        in_store([&](StoreWriter& store) {
            slots = store.intensities(source_key(settings.carbon), since, WallTime::max());
        });
        return IntensitySeries{slots}.known_until(since);
    }
};

TEST_F(HubGrid, TheForecastAndTheLastDayAreEachFetchedEveryHalfHour) {
    run_until(24h);
    EXPECT_EQ(pauses_between(Kind::forecast), Minutes(47, 30));
    EXPECT_EQ(pauses_between(Kind::last_day), Minutes(47, 30));
    EXPECT_EQ(grid_requests.size(), 96U);
    EXPECT_GE(stored_without_a_gap_from(noon - 24h), noon + 71h);
    EXPECT_EQ(problems(), "");
}

TEST_F(HubGrid, AFailingRequestBacksOffToAnHourAndHoldsUpNoOtherKind) {
    grid_failure = [this](const GridQuestion& question) -> std::optional<GridFailure> {
        if (question.kind != Kind::forecast || clock.elapsed > 4h) return std::nullopt;
        return GridFailure{"the service answered with status 500"};
    };
    run_until(4h);
    EXPECT_TRUE(contains(problems(), "status 500"));
    run_until(5h);
    EXPECT_EQ(pauses_between(Kind::forecast), (Minutes{1, 2, 4, 8, 16, 32, 60, 60, 60, 30}));
    EXPECT_EQ(pauses_between(Kind::last_day), Minutes(9, 30));
    EXPECT_EQ(problems(), "");
}

TEST_F(HubGrid, RetryAfterStopsRequestsOfEveryKind) {
    grid_failure = [this](const GridQuestion&) -> std::optional<GridFailure> {
        if (grid_requests.size() > 1) return std::nullopt;
        return GridFailure{"the service has had too many requests", 3h};
    };
    run_until(3h);
    EXPECT_EQ(grid_requests.size(), 1U);
    run_until(3h + 1min);
    EXPECT_EQ(grid_requests.size(), 3U);
}

TEST_F(HubGrid, ThePastIsFetchedBackToTheFirstJobAndNotAgainAfterARestart) {
    const WallTime first_job = noon - 40 * 24h;
    in_store([&](StoreWriter& store) {
        store.record(slurm_job(7, "COMPLETED", first_job));
        settle_summaries(store, settings, noon, 1);
    });
    run_until(10min);
    EXPECT_GT(stored_without_a_gap_from(first_job), noon);
    grid_requests.clear();
    restart();
    run_until(20min);
    EXPECT_EQ(grid_requests.size(), 2U);
}

TEST_F(HubGrid, TheDaysForWhichTheHubWasStoppedAreFilledIn) {
    run_until(10min);
    stop_until(120h);
    run_until(120h + 10min);
    EXPECT_GT(stored_without_a_gap_from(noon), noon + 120h);
}

TEST_F(HubGrid, ADateThatIsSetBackDoesNotStopTheRequests) {
    run_until(10min);
    clock.date_error = -24h;
    run_until(1h);
    EXPECT_EQ(pauses_between(Kind::forecast), (Minutes{10, 30}));
}

}  // namespace
}  // namespace sjoule::test
