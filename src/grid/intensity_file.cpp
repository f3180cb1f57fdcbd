#include "grid/intensity_file.hpp"

#include "grid/readings.hpp"
#include "sacct/input.hpp"
#include "system/file.hpp"

namespace sjoule {

Result<IntensityFile> parse_intensities(std::string_view bytes, const SeriesChoice& choice) {
    if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\x1f\x8b") || bytes.starts_with("\xd0\xcf\x11\xe0"))
        return fail("it is a workbook or an archive. Save or unpack it as CSV.");
    const std::string text = sacct::decoded(bytes);
    const auto first = text.find_first_not_of(" \t\r\n");
    if (first == std::string::npos) return fail("it is empty.");
    const bool is_json = text[first] == '{' || text[first] == '[';
    return (is_json ? grid::readings_in_json(text, choice) : grid::readings_in_csv(text, choice))
        .and_then(grid::slots_of);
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
