#include "carbon/sources/intensity_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "carbon/sources/readings.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "core/system/file.hpp"
#include "core/system/local_zone.hpp"
#include "core/system/log.hpp"
#include "core/system/text_reader.hpp"
#include "output/terminal/progress.hpp"
#include "settings/carbon_keys.hpp"

namespace sjoule {

Result<IntensityFile> parse_intensities(std::string_view bytes, const SeriesChoice& choice) {
    if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\x1f\x8b") || bytes.starts_with("\xd0\xcf\x11\xe0"))
        return fail("it is a workbook or an archive. Save or unpack it as CSV.");
    const auto decoded = decode_text(bytes);
    if (!decoded) return fail(decoded.error());
    const std::string& text = *decoded;
    const auto first = text.find_first_not_of(" \t\r\n");
    if (first == std::string::npos) return fail("it is empty.");
    const bool is_json = text[first] == '{' || text[first] == '[';
    auto readings = is_json ? grid::readings_in_json(text, choice) : grid::readings_in_csv(text, choice);
    if (!readings) return fail(readings.error());
    const auto& names = readings->region_names;
    const auto is_chosen = [&](const std::string& name) { return lower_case(name) == lower_case(choice.region); };
    if (!choice.region.empty() && !names.empty() && std::ranges::none_of(names, is_chosen))
        return fail("it is for " + names.front() + ", and not for " + choice.region + ". Name no region, or that one.");
    readings->prices = choice.prices;
    return grid::slots_of(*readings);
}

Result<IntensityFile> local_intensities(const CarbonSettings& carbon) {
    if (carbon.provider == "constant") {
        return IntensityFile{
            {{from_unix_seconds(0), from_unix_seconds(std::int64_t{1} << 32U), carbon.intensity.value_or(0)}}};
    }
    const auto bytes = read_file(carbon.file);
    if (!bytes) return fail(bytes.error());
    auto file = parse_intensities(*bytes, {carbon.region, carbon.emissions});
    if (file && file->slots.empty()) file = fail("none of its slots has a value.");
    return file.map_error([&](const Error& error) { return Error{carbon.file + ": " + error.message}; });
}

Result<CarbonSettings> chosen_source(const CarbonSettings& settings, const SourceChoice& choice) {
    CarbonSettings carbon = settings;
    if (!choice.provider.empty()) carbon.provider = choice.provider;
    if (!choice.intensity.empty()) {
        carbon.intensity = parse_integer<double>(choice.intensity);
        carbon.file = choice.intensity;
        carbon.provider = carbon.intensity ? "constant" : "file";
        if (carbon.intensity && (std::isnan(*carbon.intensity) || carbon.intensity < 0 || carbon.intensity > 5000))
            return fail("--intensity: give a file, or a number from 0 to 5000 g/kWh.");
    }
    // Another's token must not go to this one's address.
    if (!settings.provider.empty() && carbon.provider != settings.provider) carbon.url = carbon.token_file = "";
    if (carbon.provider != settings.provider || carbon.file != settings.file) carbon.region.clear();
    if (!choice.region.empty()) carbon.region = choice.region;
    if (carbon.provider.empty() && !choice.region.empty()) return fail("--region needs --provider or --intensity.");
    return check_carbon(carbon).map([&] { return carbon; });
}

Result<GridIntensity> local_grid(const CarbonSettings& carbon) {
    auto file = check_carbon(carbon).and_then([&] {
        const auto read = [&] { return local_intensities(carbon); };
        return carbon.provider == "file" ? with_progress("reading the intensities", read) : read();
    });
    if (!file) return fail(file.error());
    if (file->is_utc_assumed && local_time_zone() != TimeZone{})
        log_line("the times in " + carbon.file + " name no zone, and are taken to be UTC.");
    return GridIntensity{source_name(carbon), IntensitySeries{std::move(file->slots)}};
}

GridIntensity local_grid_if_any(const CarbonSettings& carbon) {
    if (carbon.provider.empty() || is_service(carbon)) return {};
    auto grid = local_grid(carbon);
    if (!grid) log_line("carbon is unknown: " + grid.error().message);
    return std::move(grid).value_or(GridIntensity{});
}

Result<GridIntensity> grid_for_dump(const SourceChoice& source, const AccountedHistory& history,
                                    const CarbonSettings& carbon) {
    if (source.intensity.empty()) return local_grid_if_any(carbon);
    auto grid = local_grid(carbon);
    const auto is_covered = [&](const AccountedJob& job) {
        const auto start = moment(job.start);
        return start && !grid->series.during(*start, moment(job.end).value_or(*start) + 1s).empty();
    };
    const auto has_start = [](const AccountedJob& job) { return static_cast<bool>(job.start); };
    if (grid && !history.jobs.empty() && std::ranges::none_of(history.jobs, has_start)) {
        log_line("carbon is unknown, because no job has a start. Add Start and End to the dump's columns.");
    } else if (grid && std::ranges::none_of(history.jobs, is_covered)) {
        log_line(fmt::format(
            "carbon is unknown: no job is known to have run from {} to {}, which the intensities cover.",
            format_timestamp(grid->series.slots().front().from), format_timestamp(grid->series.slots().back().to)));
    }
    return grid;
}

}  // namespace sjoule
