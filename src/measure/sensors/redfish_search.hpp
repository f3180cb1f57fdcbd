#pragma once

#include "measure/sensors/redfish_client.hpp"
#include "measure/sensors/redfish_documents.hpp"

namespace sjoule::redfish {

struct PowerPage {
    std::string path;
    PowerValues values;
};

// The page with the watts or, failing those, the joules of the chassis named. With no name, the chassis must
// be the only one that can be the node: chassis contain each other, so neither a sum nor the first would be right.
BmcResult<PowerPage> find_power_page(Client& client, const std::string& chassis_name);

// Empty if the page is gone.
BmcResult<std::optional<PowerPage>> read_power_page(Client& client, const std::string& link);

// Why a page gives no watts.
tl::unexpected<BmcFault> no_watts(const Client& client, const PowerValues& values);

}  // namespace sjoule::redfish
