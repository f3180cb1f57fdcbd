#pragma once

#include "core/model/intensity.hpp"
#include "core/model/result.hpp"
#include "settings/settings.hpp"

namespace sjoule {

// Which of a file's series is meant.
struct SeriesChoice {
    std::string region;
    std::string emissions = "lifecycle";
};

struct IntensityFile {
    IntensitySlots slots;
    bool is_utc_assumed = false;
};

// CSV or JSON, also as a service gives it. One bad row refuses all, since the slots beside it would grow over it.
Result<IntensityFile> parse_intensities(std::string_view bytes, const SeriesChoice& choice);

// Of the provider "file" or "constant". An error names the file.
Result<IntensityFile> local_intensities(const CarbonSettings& carbon);

}  // namespace sjoule
