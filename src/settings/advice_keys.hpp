#pragma once

#include "jobs/advice/advice_settings.hpp"
#include "settings/keys.hpp"

namespace sjoule {

// The keys under [advice].
std::vector<Key> advice_keys(AdviceSettings& settings);

}  // namespace sjoule
