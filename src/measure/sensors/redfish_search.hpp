#pragma once

#include "measure/sensors/redfish_client.hpp"
#include "measure/sensors/redfish_documents.hpp"

namespace sjoule::redfish {

struct PowerPage {
    std::string path;
    PowerValues values;
};

// How the node is told from the other things that its BMC shows.
struct NodeMarks {
    std::string chassis;  // Empty unless the settings name it.
    std::set<std::string> mac_addresses;
};

// The page with the watts or, failing those, the joules of the whole node. Chassis contain each other, so neither a
// sum nor the first reading would be right.
BmcResult<PowerPage> find_power_page(Client& client, const NodeMarks& node);

// Empty if the page is gone.
BmcResult<std::optional<PowerPage>> read_power_page(Client& client, const std::string& link);

// Why a page gives no watts.
tl::unexpected<BmcFault> no_watts(const Client& client, const PowerValues& values);

}  // namespace sjoule::redfish
