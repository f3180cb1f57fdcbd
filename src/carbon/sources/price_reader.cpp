#include "carbon/sources/price_reader.hpp"

#include "carbon/sources/intensity_file.hpp"
#include "carbon/sources/zone_database.hpp"
#include "core/model/timestamp.hpp"
#include "core/system/file.hpp"
#include "core/system/local_zone.hpp"

namespace sjoule {

Result<TimeZone> site_time_zone(const std::string& name) {
    if (name.empty()) return local_time_zone();
    return time_zone_named(name).map_error(
        [](const Error& error) { return Error{"site.time_zone: " + error.message}; });
}

PriceReader::PriceReader(const Settings& settings)
    : settings_{settings.prices},
      usual_price_{settings.site.price_per_kwh},
      currency_{settings.site.currency},
      zone_name_{settings.time_zone} {}

Result<> PriceReader::refresh() {
    const auto bytes = settings_.file.empty() ? Result<std::string>{} : read_file(settings_.file);
    if (!bytes) return fail("site.price_file: " + bytes.error().message + ".");
    const std::size_t hash = std::hash<std::string>{}(*bytes);
    if (std::exchange(last_hash_, hash) == hash) return last_outcome_;
    last_outcome_ = site_time_zone(zone_name_).and_then([&](const TimeZone& zone) -> Result<> {
        const SeriesChoice choice{.region = settings_.region, .prices = PriceChoice{currency_, zone}};
        auto file = settings_.file.empty() ? IntensityFile{} : parse_intensities(*bytes, choice);
        if (file && file->slots.empty() && !settings_.file.empty()) file = fail("none of its slots has a price.");
        if (!file) return fail(settings_.file + ": " + file.error().message);
        const auto until = file->slots.empty() ? std::nullopt : std::optional{file->slots.back().to};
        auto prices =
            std::make_shared<const PriceSeries>(settings_.entries, zone, usual_price_, std::move(file->slots));
        const std::scoped_lock lock{mutex_};
        prices_ = std::move(prices);
        file_until_ = until;
        return {};
    });
    return last_outcome_;
}

void PriceReader::refresh_and_log() {
    const auto read = refresh();
    const std::scoped_lock lock{mutex_};
    if (read) {
        fault_.recovered("the prices can be read again");
    } else {
        fault_.fault(read.error().message + (prices_ ? " The earlier prices stay in force." : " Costs are unknown."));
    }
}

std::shared_ptr<const PriceSeries> PriceReader::prices() const {
    const std::scoped_lock lock{mutex_};
    return prices_;
}

Findings PriceReader::health(WallTime now) const {
    const std::string check = "hub's prices";
    const std::scoped_lock lock{mutex_};
    if (!fault_.current().empty())
        return {Finding::problem(check, fault_.current(), "Mend the file, and test it with: sjoule-hub --check")};
    if (!prices_) return {};
    const std::string reach = file_until_ ? "site.price_file reaches until " + format_timestamp(*file_until_) : "";
    if (!prices_->mean({now, now})) {
        return {Finding::note(
            check, reach + (reach.empty() ? "" : ", and ") + "no price holds now, so running jobs have no cost")};
    }
    if (file_until_ && *file_until_ <= now)
        return {Finding::note(check, reach + ", and the other prices hold after that")};
    return {Finding::ok(check, reach.empty() ? "they vary by time" : reach)};
}

void read_prices_on_demand(Settings& settings) {
    if (!settings.site.tariff) return;
    settings.site.tariff = std::make_shared<const Tariff>(
        [reader = std::make_shared<PriceReader>(settings), once = std::make_shared<std::once_flag>()] {
            std::call_once(*once, [&] { reader->refresh_and_log(); });
            return reader->prices();
        });
}

}  // namespace sjoule
