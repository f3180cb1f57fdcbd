#pragma once

#include <optional>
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
};

struct PowerValues {
    bool has_meter = false;  // A reading has its place, even if that holds null or 0.
    bool ambiguous = false;  // Several readings might be the whole chassis's.
    std::optional<double> watts;
    std::optional<double> total_joules;
    bool has_kilowatt_hours = false;
};

std::optional<Collection> parse_collection(std::string_view json);
std::optional<Chassis> parse_chassis(std::string_view json);
// Of either schema. A value that is not above zero is left out.
std::optional<PowerValues> parse_power(std::string_view json);

}  // namespace sjoule::redfish
