// Each provider against a server that the test starts on loopback.
#include "carbon/sources/services.hpp"

#include <gmock/gmock.h>

#include <future>
#include <mutex>

#include "api/http/http_server.hpp"
#include "core/system/file.hpp"
#include "support/intensities.hpp"
#include "support/paths.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

using testing::HasSubstr;
using Kind = GridQuestion::Kind;

constexpr auto two_slots = R"({"data": [
    {"from": "2026-01-31T00:00Z", "to": "2026-01-31T01:00Z", "intensity": {"forecast": 10, "actual": null}},
    {"from": "2026-01-31T01:00Z", "to": "2026-01-31T02:00Z", "intensity": {"forecast": 20, "actual": null}}]})";

class GridServer : public testing::Test {
protected:
    void SetUp() override { carbon.url = "http://127.0.0.1:" + std::to_string(server_.listen("127.0.0.1", 0).value()); }
    void TearDown() override { test_ended_.set_value(); }

    void choose(const std::string& provider, const std::string& region) {
        carbon.provider = provider;
        carbon.region = region;
    }
    // Status 0 is silence.
    void answer(HttpReply reply) {
        const std::scoped_lock lock{mutex_};
        reply_ = std::move(reply);
    }
    std::vector<HttpRequest> requests() {
        const std::scoped_lock lock{mutex_};
        return requests_;
    }
    IntensitySlots ask(const std::string& body, const GridQuestion& question = {Kind::forecast, midnight}) {
        answer({200, body});
        const auto slots = ask_service(carbon, "secret", question);
        EXPECT_TRUE(slots) << slots.error().message;
        return slots.value_or(IntensitySlots{});
    }
    GridFailure failure_of(HttpReply reply) {
        answer(std::move(reply));
        const auto slots = ask_service(carbon, "secret", {Kind::forecast, midnight});
        return slots ? GridFailure{"no failure"} : slots.error();
    }

    CarbonSettings carbon;
    const Variable token{"SJOULE_CARBON_TOKEN", "secret"};

private:
    std::mutex mutex_;
    HttpReply reply_;
    std::vector<HttpRequest> requests_;
    std::promise<void> test_ended_;
    std::shared_future<void> end_ = test_ended_.get_future();
    HttpServer server_{[this](const HttpRequest& request) {
        std::unique_lock lock{mutex_};
        requests_.push_back(request);
        if (reply_.status != 0) return reply_;
        lock.unlock();
        std::shared_future{end_}.wait();
        return HttpReply{};
    }};
};

TEST_F(GridServer, NesoIsAskedByNationRegionOrPostcode) {
    for (const auto& [region, path] : {std::pair{"", "/intensity/2026-01-31T00:00Z/fw48h"},
                                       {"13", "/regional/intensity/2026-01-31T00:00Z/fw48h/regionid/13"},
                                       {"ox1 3qd", "/regional/intensity/2026-01-31T00:00Z/fw48h/postcode/OX1"},
                                       {"SW1A", "/regional/intensity/2026-01-31T00:00Z/fw48h/postcode/SW1A"}}) {
        choose("neso", region);
        EXPECT_EQ(ask(two_slots), hourly({10, 20}, true));
        EXPECT_EQ(requests().back().path, path);
        EXPECT_EQ(requests().back().header("auth-token"), "");
    }
}

TEST_F(GridServer, NesosNullSlotsAreGapsAndItsZeroIsAValue) {
    choose("neso", "1");
    EXPECT_EQ(ask(R"({"data": [{"regionid": 1, "data": [
        {"from": "2026-01-31T00:00Z", "to": "2026-01-31T01:00Z", "intensity": {"forecast": 0}},
        {"from": "2026-01-31T01:00Z", "to": "2026-01-31T02:00Z", "intensity": {"forecast": null}},
        {"from": "2026-01-31T02:00Z", "to": "2026-01-31T03:00Z", "intensity": null},
        {"from": "2026-01-31T04:00Z", "to": "2026-01-31T05:00Z", "intensity": {"forecast": 3}}]}]})"),
              hourly({0, -1, -1, -1, 3}, true));
}

// From ../shared/data/carbon, whose SOURCES.md has the credits.
TEST_F(GridServer, NesosRealRepliesAreRead) {
    const std::string folder = data_path("carbon/");
    if (!exists(folder)) GTEST_SKIP() << "the replies are not at " << folder;
    choose("neso", "");
    const auto national = ask(read_file(folder + "neso-national-reply.json").value());
    ASSERT_EQ(national.size(), 49);
    EXPECT_EQ(national[0], (IntensitySlot{utc("2017-10-01T11:30Z"), utc("2017-10-01T12:00Z"), 143, false}));
    const auto ahead = ask(read_file(folder + "neso-national-fw48h-null-actuals.json").value());
    ASSERT_EQ(ahead.size(), 8);
    EXPECT_EQ(ahead[0], (IntensitySlot{utc("2024-01-12T06:00Z"), utc("2024-01-12T06:30Z"), 293, true}));
    choose("neso", "BH1");
    const auto regional = ask(read_file(folder + "neso-postcode-reply.json").value());
    ASSERT_EQ(regional.size(), 48);
    EXPECT_EQ(regional[0], (IntensitySlot{utc("2020-05-19T20:00Z"), utc("2020-05-19T20:30Z"), 307, true}));
}

TEST_F(GridServer, ElectricityMapsGetsItsTokenAndMayLeaveHoursOut) {
    choose("electricity-maps", "de");
    EXPECT_EQ(ask(R"({"zone": "DE", "forecast": [{"carbonIntensity": 300, "datetime": "2026-01-31T00:00:00.000Z"}]})"),
              hourly({300}, true));
    EXPECT_EQ(
        requests().back().target(),
        "/v3/carbon-intensity/forecast?disableCallerLookup=true&emissionFactorType=lifecycle&horizonHours=72&zone=DE");
    EXPECT_EQ(requests().back().header("auth-token"), "secret");
    auto expected = hourly({300, -1, -1, 330});
    expected.back().is_forecast = true;
    EXPECT_EQ(ask(R"({"zone": "DE", "history": [
        {"carbonIntensity": 300, "datetime": "2026-01-31T00:00:00.000Z", "isEstimated": false},
        {"carbonIntensity": null, "datetime": "2026-01-31T02:00:00.000Z", "isEstimated": false},
        {"carbonIntensity": 330, "datetime": "2026-01-31T03:00:00.000Z", "isEstimated": true}]})",
                  {Kind::last_day, midnight}),
              expected);
    EXPECT_EQ(ask(R"({"zone": "DE", "data": []})", {Kind::past, midnight, midnight + 24h}), IntensitySlots{});
    EXPECT_EQ(requests().back().argument("end"), "2026-02-01T00:00Z");
    EXPECT_THAT(failure_of({401, R"({"error": "Invalid auth-token"})"}).message,
                HasSubstr("401: Invalid auth-token. Check the token"));
    EXPECT_THAT(failure_of({401, R"({"error": "Token secret is spent"})"}).message, HasSubstr("Token ... is spent"));
}

TEST_F(GridServer, ElectricityMapsIsNotBelievedForAnotherZone) {
    choose("electricity-maps", "US-CA");
    EXPECT_THAT(
        failure_of({200, R"({"zone": "DE", "forecast": [{"carbonIntensity": 300, "datetime": "2026-01-31T00:00Z"}]})"})
            .message,
        HasSubstr("it is for the zone DE"));
}

TEST_F(GridServer, ElectricityMapsIsAskedAgainWithoutAHorizonAndAtTheVersionInItsAddress) {
    choose("electricity-maps", "DE");
    carbon.url += "/v4";
    failure_of({400, "{}"});
    ASSERT_EQ(requests().size(), 2U);
    EXPECT_EQ(requests()[0].argument("horizonHours"), "72");
    EXPECT_EQ(requests()[1].argument("horizonHours"), std::nullopt);
    EXPECT_EQ(requests()[1].path, "/v4/carbon-intensity/forecast");
}

TEST_F(GridServer, AnAddressGetsItsKeyFromTheTokenAndNoErrorShowsIt) {
    choose("url", "");
    EXPECT_EQ(read_carbon_token(carbon).value(), "");
    carbon.url += "/co2?key={token}";
    EXPECT_EQ(read_carbon_token(carbon).value(), "secret");
    for (const unsigned status : {200U, 403U})
        EXPECT_EQ(failure_of({status, "time,intensity\nsecret,is wrong\n"}).message.find("secret"), std::string::npos);
    EXPECT_EQ(requests().back().target(), "/co2?key=secret");
}

TEST_F(GridServer, AnyAddressIsReadAsAFileIs) {
    choose("url", "");
    const std::string server = carbon.url;
    carbon.url = server + "/co2?start={from}&end={to}";
    EXPECT_EQ(ask("time;intensity\r\n2026-01-31T00:00Z;10\r\n2026-01-31T01:00Z;20\r\n",
                  {Kind::past, midnight, midnight + 24h}),
              hourly({10, 20}));
    EXPECT_EQ(requests().back().target(), "/co2?end=2026-02-01T00%3A00&start=2026-01-31T00%3A00");
    // These are in the shapes that Energinet and RTE document.
    EXPECT_EQ(ask(R"({"total": 2, "dataset": "CO2Emis", "records": [
        {"Minutes5UTC": "2026-01-31T01:00:00", "Minutes5DK": "2026-01-31T02:00:00", "PriceArea": "DK1", "CO2Emission": 20.0},
        {"Minutes5UTC": "2026-01-31T00:00:00", "Minutes5DK": "2026-01-31T01:00:00", "PriceArea": "DK1", "CO2Emission": 10.0}]})"),
              hourly({10, 20}));
    EXPECT_EQ(
        ask(R"({"total_count": 2, "results": [{"date": "2026-01-31", "date_heure": "2026-01-31T00:00:00+00:00", "taux_co2": 10},
                                                    {"date": "2026-01-31", "date_heure": "2026-01-31T01:00:00+00:00", "taux_co2": 20}]})"),
        hourly({10, 20}));
    EXPECT_THAT(failure_of({404, ""}).message, HasSubstr("Check carbon.url."));
    carbon.url = server + "/today.csv";
    const std::size_t before = requests().size();
    EXPECT_EQ(ask("", {Kind::past, midnight, midnight + 24h}), IntensitySlots{});
    EXPECT_EQ(requests().size(), before);
}

TEST_F(GridServer, EnergyChartsHasActualValuesThenForecasts) {
    choose("energy-charts", "DE");
    EXPECT_EQ(ask(R"({"unix_seconds": [1769817600, 1769818500, 1769819400, 1769820300],
                      "co2eq": [410.125, null, -0.3, null], "co2eq_forecast": [999, 400, null, 380]})"),
              (IntensitySlots{{midnight, midnight + 15min, 410.125, false},
                              {midnight + 15min, midnight + 30min, 400, true},
                              {midnight + 45min, midnight + 60min, 380, true}}));
    EXPECT_EQ(requests().back().target(), "/co2eq?country=de&end=2026-02-03&start=2026-01-30");
}

// NOLINTNEXTLINE(misc-multiple-inheritance): it is how GoogleTest gives a fixture a parameter.
class EachService : public GridServer, public testing::WithParamInterface<const char*> {};

TEST_P(EachService, SaysWhatWentWrong) {
    choose(GetParam(), "de");
    EXPECT_THAT(failure_of({400, R"({"error": {"code": "400 Bad Request", "message": "No such place"}})"}).message,
                HasSubstr("status 400: No such place. Check the region."));
    EXPECT_THAT(failure_of({500, "<html>"}).message, HasSubstr("status 500."));
    EXPECT_THAT(failure_of({200, "<html>"}).message, HasSubstr("cannot be read"));
    EXPECT_THAT(failure_of({200, R"({"error": {"message": "Bad date"}})"}).message, HasSubstr("Bad date"));
    for (const char* nothing : {"", "null", R"({"data": []})", R"({"unix_seconds": [1769817600], "co2eq": [null]})"}) {
        EXPECT_THAT(failure_of({200, nothing}).message, HasSubstr("gave no intensities")) << nothing;
    }
    EXPECT_EQ(failure_of({429, "", "text/plain", {{"Retry-After", "120"}}}).asked_pause, 120s);
    EXPECT_EQ(failure_of({429, ""}).asked_pause, 60s);

    const std::size_t before = requests().size();
    EXPECT_THAT(failure_of({302, "", "text/plain", {{"Location", carbon.url + "/moved"}}}).message,
                HasSubstr("no redirection"));
    EXPECT_EQ(requests().size(), before + 1);
    carbon.timeout = 1s;
    EXPECT_THAT(failure_of({0, ""}).message, HasSubstr("did not answer"));
}

INSTANTIATE_TEST_SUITE_P(Providers, EachService, testing::Values("neso", "electricity-maps", "energy-charts"));

TEST_F(GridServer, AForecastIsCachedAndOutlastsAnOutage) {
    const Scratch folder;
    choose("neso", "");
    answer({200, two_slots});
    const auto at = [&](std::chrono::minutes later) {
        return cached_forecast(carbon, folder / "cache", midnight + later);
    };
    EXPECT_EQ(at(0min).value().slots, hourly({10, 20}, true));
    EXPECT_EQ(at(29min).value().slots, hourly({10, 20}, true));
    EXPECT_EQ(requests().size(), 1);

    answer({429, "", "text/plain", {{"Retry-After", "600"}}});
    EXPECT_THAT(at(30min).value().caveat, HasSubstr("forecast of 30m ago"));
    EXPECT_EQ(at(39min).value().slots, hourly({10, 20}, true));
    EXPECT_EQ(requests().size(), 2);
    EXPECT_THAT(at(120min).error().message, HasSubstr("Try again in 10m"));

    answer({200, two_slots});
    folder.put("cache/" + list_folder(folder / "cache").at(0), "torn\n");
    EXPECT_EQ(at(121min).value().caveat, "");
}

}  // namespace
}  // namespace sjoule::test
