#pragma once

#include "settings/keys.hpp"
#include "settings/settings.hpp"

namespace sjoule {

std::vector<Key> carbon_keys(Settings& settings);

// Whether the keys fit together. They may come from several files and options, so it is asked where they are used.
Result<> check_carbon(const CarbonSettings& carbon);

// What the store keeps one source's intensities under. Successive files continue one another.
std::string source_key(const CarbonSettings& carbon);
// For people: "NESO, region 13".
std::string source_name(const CarbonSettings& carbon);

inline bool is_service(const CarbonSettings& carbon) {
    return !carbon.provider.empty() && carbon.provider != "file" && carbon.provider != "constant";
}

}  // namespace sjoule
