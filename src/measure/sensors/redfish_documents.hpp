#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// What we use of Redfish's resources. Each parser gives nothing unless the text is a JSON object.
namespace sjoule::redfish {

struct Collection {
    std::vector<std::string> members;
    std::string next_page;
};

struct Chassis {
    std::string type;
    std::vector<std::string> systems;      // The computers that it holds.
    std::vector<std::string> power_links;  // EnvironmentMetrics, then the older Power.
    std::string sensors_link;
};

struct PowerValues {
    bool has_meter = false;  // A reading has its place, even if that holds null or 0.
    bool ambiguous = false;  // Several readings might be the whole chassis's.
    std::optional<double> watts;
    std::optional<double> total_joules;
    bool has_kilowatt_hours = false;
    std::string name;  // Of the sensor, or of the entry in PowerControl.
};

std::optional<Collection> parse_collection(std::string_view json);
std::optional<Chassis> parse_chassis(std::string_view json);
// Of a Power, EnvironmentMetrics or Sensor resource. A value that is not above zero is left out.
std::optional<PowerValues> parse_power(std::string_view json);
// A computer's link to its EthernetInterfaces. It is empty if the computer has none.
std::optional<std::string> parse_interfaces_link(std::string_view json);
// In lower case.
std::optional<std::string> parse_mac_address(std::string_view json);

// Only the properties that the parsers above read. Each MAC address becomes one of two made-up ones.
std::string scrubbed(std::string_view json, const std::set<std::string>& own_mac_addresses);
constexpr std::string_view scrubbed_own_mac_address = "02:00:00:00:00:01";

std::string session_request(const std::string& user, const std::string& password);

}  // namespace sjoule::redfish
