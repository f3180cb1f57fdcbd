#include "carbon/sources/intensity_file.hpp"

#include <algorithm>

#include "carbon/sources/readings.hpp"
#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "core/system/text_reader.hpp"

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
    const auto readings = is_json ? grid::readings_in_json(text, choice) : grid::readings_in_csv(text, choice);
    if (!readings) return fail(readings.error());
    const auto& names = readings->region_names;
    const auto is_chosen = [&](const std::string& name) { return lower_case(name) == lower_case(choice.region); };
    if (!choice.region.empty() && !names.empty() && std::none_of(names.begin(), names.end(), is_chosen))
        return fail("it is for " + names.front() + ", and not for " + choice.region + ". Name no region, or that one.");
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

}  // namespace sjoule
