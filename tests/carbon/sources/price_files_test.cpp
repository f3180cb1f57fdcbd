#include <gmock/gmock.h>

#include "carbon/sources/intensity_file.hpp"
#include "carbon/sources/price_reader.hpp"
#include "core/model/timestamp.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

Result<IntensityFile> price_file(const std::string& text, const std::string& region = "") {
    return parse_intensities(text, {.region = region, .prices = PriceChoice{"EUR", {3600, {}}}});
}

// Each slot as "day hour:minute+minutes=price", in UTC.
std::string price_slots(const std::string& text, const std::string& region = "") {
    const auto file = price_file(text, region);
    if (!file) return file.error().message;
    std::ostringstream slots;
    for (const IntensitySlot& slot : file->slots)
        slots << format_timestamp(slot.from).substr(8, 8) << '+' << (slot.to - slot.from) / 1min << '='
              << slot.intensity << ' ';
    return slots.str();
}

TEST(PriceFile, GivesTheSameInEachUnitAndLayout) {
    const char* with_spans =
        "MTU (CET/CEST),Day-ahead Price [EUR/MWh],Currency\n"
        "31.01.2026 01:00 - 31.01.2026 02:00,123.45,EUR\n31.01.2026 02:00 - 31.01.2026 03:00,-5.00,EUR\n";
    for (const char* text :
         {"time,price\n2026-01-31T00:00Z,0.12345\n2026-01-31T01:00Z,-0.005\n",
          "time,price\n2026-01-31 01:00,0.12345\n2026-01-31 02:00,-0.005\n",
          "time,price (ct/kWh)\n2026-01-31T00:00Z,12.345\n2026-01-31T01:00Z,-0.5\n",
          "Zeit (UTC);Preis [€/MWh]\n31.01.2026 00:00;123,45\n31.01.2026 01:00;−5,00\n",
          "time,volume,EUR per MWh\n2026-01-31T00:00Z,9,123.45\n2026-01-31T01:00Z,8,-5\n",
          "time,DKK/MWh,EUR/MWh\n2026-01-31T00:00Z,920,123.45\n2026-01-31T01:00Z,-37,-5\n", with_spans,
          R"({"unix_seconds": [1769817600, 1769821200], "price": [123.45, -5], "unit": "EUR / MWh"})",
          R"([{"time": "2026-01-31T00:00Z", "price": 0.12345}, {"time": "2026-01-31T01:00Z", "price": -0.005}])"})
        EXPECT_EQ(price_slots(text), "31T00:00+60=0.12345 31T01:00+60=-0.005 ") << text;
    EXPECT_EQ(price_slots("time,DK1,DK2\n2026-01-31T00:00Z,0.1,0.2\n2026-01-31T01:00Z,0.3,0.4\n", "dk2"),
              "31T00:00+60=0.2 31T01:00+60=0.4 ");
}

TEST(PriceFile, AMarketsPriceDoesNotGrowOverMissingRows) {
    EXPECT_EQ(price_slots("time,price\n2026-01-01T00:00Z,1\n2026-01-01T00:15Z,1\n2026-01-01T00:30Z,1\n2026-01-03T00:"
                          "00Z,2\n2026-01-03T00:15Z,2\n"),
              "01T00:00+15=1 01T00:15+15=1 01T00:30+15=1 03T00:00+15=2 03T00:15+15=2 ");
    EXPECT_EQ(
        price_slots("time,price\n2026-01-01T00:00Z,1\n2026-01-01T01:00Z,1\n2026-01-01T02:00Z,2\n2026-01-01T02:15Z,2\n"),
        "01T00:00+60=1 01T01:00+60=1 01T02:00+15=2 01T02:15+15=2 ");
    EXPECT_EQ(price_slots("time,price\n2026-01-01T00:00Z,1\n2026-01-02T00:00Z,2\n"),
              "01T00:00+1440=1 02T00:00+1440=2 ");
}

TEST(PriceFile, RefusesWhatCouldBeReadWrongly) {
    const auto rows = [](const std::string& heading, const std::string& price) {
        return price_slots(heading + "\n2026-01-31T00:00Z," + price + "\n2026-01-31T01:00Z,1\n");
    };
    EXPECT_THAT(rows("time,price", "85"), testing::HasSubstr("Put their unit in the heading"));
    EXPECT_THAT(rows("time,DKK/MWh", "85"), testing::HasSubstr("are in DKK, and site.currency is EUR"));
    EXPECT_THAT(rows("time,EUR/MWh", "dear"), testing::HasSubstr("line 2: 'dear' is not a price"));
    EXPECT_THAT(rows("time,EUR/MWh", "inf"), testing::HasSubstr("is not a price"));
    EXPECT_THAT(rows("time,EUR/MWh", "\"-5,123\""), testing::HasSubstr("the comma could be"));
    EXPECT_THAT(rows("time,DK1,DK2", "1,1"), testing::HasSubstr("Name one with site.price_region"));
}

TEST(PriceReader, TakesACorrectionAndKeepsItsPricesWhenTheFileBreaks) {
    const Scratch folder;
    Settings settings;
    settings.site.price_per_kwh = 0.3;
    settings.prices.file = folder / "prices.csv";
    PriceReader reader{settings};
    const WallTime time = parse_timestamp("2026-01-31").value();
    const auto price_after = [&](const std::string& price) {
        folder.put("prices.csv", "time,price\n2026-01-31T00:00Z," + price + "\n2026-01-31T01:00Z,1\n");
        reader.refresh_and_log();
        return reader.prices()->mean({time, time + 1h});
    };
    reader.refresh_and_log();
    EXPECT_EQ(reader.prices(), nullptr);
    EXPECT_EQ(price_after("0.1"), 0.1);
    EXPECT_EQ(price_after("0.2"), 0.2);
    EXPECT_EQ(reader.health(time).at(0).verdict, Verdict::ok);
    EXPECT_EQ(reader.health(time + 3h).at(0).verdict, Verdict::note);
    EXPECT_EQ(price_after("oops"), 0.2);
    EXPECT_EQ(price_after("oops"), 0.2);
    EXPECT_EQ(reader.health(time).at(0).verdict, Verdict::problem);
}

}  // namespace
}  // namespace sjoule::test
