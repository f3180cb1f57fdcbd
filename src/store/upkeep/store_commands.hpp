#pragma once

#include "settings/settings.hpp"

namespace sjoule {

// Agents accept only that user's frames, so a hub run as anyone else could serve none of them.
// `own_folder` is made for that user if it is missing. Root may leave it empty.
Result<> run_as_hub_user(const HubSettings& hub, const std::string& own_folder);

// `sjoule-hub backup FILE` and `sjoule-hub restore FILE`.
Result<> back_up(const Settings& settings, const std::string& file);
Result<> restore(const Settings& settings, const std::string& file);

}  // namespace sjoule
