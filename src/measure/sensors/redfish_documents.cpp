#include "measure/sensors/redfish_documents.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "core/model/text.hpp"

namespace sjoule::redfish {
namespace {

using Json = nlohmann::json;

// Null if it is missing, or `object` is no object.
const Json& member(const Json& object, const char* name) {
    static const Json missing;
    const auto found = object.find(name);
    return found == object.end() ? missing : *found;
}

std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

std::string link_of(const Json& reference) { return text_of(member(reference, "@odata.id")); }

std::vector<std::string> links_of(const Json& references) {
    std::vector<std::string> links;
    if (!references.is_array()) return links;
    for (const Json& reference : references) {
        if (auto link = link_of(reference); !link.empty()) links.push_back(std::move(link));
    }
    return links;
}

// A server without a meter reports 0.
std::optional<double> above_zero(const Json& value) {
    if (!value.is_number() || value.get<double>() <= 0) return std::nullopt;
    return value.get<double>();
}

// "Disabled" is no reason to refuse a reading: Gigabyte's BMC says that when only the power limit is off.
bool is_present(const Json& resource) {
    const std::string state = text_of(member(member(resource, "Status"), "State"));
    return state != "Absent" && state != "UnavailableOffline";
}

// PowerControl may also have entries for parts, such as the processors or the memory.
std::vector<const Json*> whole_chassis_controls(const Json& controls) {
    std::vector<const Json*> certain;
    std::vector<const Json*> possible;
    if (!controls.is_array()) return possible;
    for (const Json& control : controls) {
        if (!control.contains("PowerConsumedWatts")) continue;
        const std::string context = text_of(member(control, "PhysicalContext"));
        if (context == "Chassis") certain.push_back(&control);
        if (context.empty() || context == "Intake" || context == "SystemBoard") possible.push_back(&control);
    }
    return certain.empty() ? possible : certain;
}

PowerValues from_power_controls(const Json& controls) {
    const auto candidates = whole_chassis_controls(controls);
    PowerValues values;
    values.has_meter = !candidates.empty();
    values.ambiguous = candidates.size() > 1;
    if (candidates.size() != 1) return values;
    values.name = text_of(member(*candidates[0], "Name"));
    if (is_present(*candidates[0])) values.watts = above_zero(member(*candidates[0], "PowerConsumedWatts"));
    return values;
}

PowerValues from_sensor(const Json& sensor) {
    PowerValues values;
    values.has_meter = member(sensor, "ReadingType") == "Power" || member(sensor, "ReadingUnits") == "W";
    values.name = text_of(member(sensor, "Name"));
    if (values.has_meter && is_present(sensor)) values.watts = above_zero(member(sensor, "Reading"));
    return values;
}

PowerValues from_environment_metrics(const Json& metrics) {
    PowerValues values;
    values.watts = above_zero(member(member(metrics, "PowerWatts"), "Reading"));
    values.total_joules = above_zero(member(member(metrics, "EnergyJoules"), "Reading"));
    values.has_kilowatt_hours = metrics.contains("EnergykWh");
    values.has_meter = metrics.contains("PowerWatts") || metrics.contains("EnergyJoules") || values.has_kilowatt_hours;
    return values;
}

Json parse(std::string_view json) { return Json::parse(json, nullptr, false); }

// NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it.
Json known_properties_of(const Json& value, const std::set<std::string>& own_mac_addresses, int depth) {
    constexpr auto known = std::to_array<std::string_view>({"@odata.id",
                                                            "ChassisType",
                                                            "ComputerSystems",
                                                            "EnergyJoules",
                                                            "EnergykWh",
                                                            "EnvironmentMetrics",
                                                            "EthernetInterfaces",
                                                            "Links",
                                                            "Members",
                                                            "Members@odata.nextLink",
                                                            "Name",
                                                            "PhysicalContext",
                                                            "Power",
                                                            "PowerConsumedWatts",
                                                            "PowerControl",
                                                            "PowerWatts",
                                                            "Reading",
                                                            "ReadingType",
                                                            "ReadingUnits",
                                                            "Sensors",
                                                            "State",
                                                            "Status"});
    if (!value.is_structured()) return value;
    Json kept = value.is_array() ? Json::array() : Json::object();
    if (depth == 0) return kept;
    for (const auto& [key, inner] : value.items()) {
        if (value.is_array()) {
            kept.push_back(known_properties_of(inner, own_mac_addresses, depth - 1));
        } else if (key == "MACAddress") {
            const bool is_own = own_mac_addresses.contains(lower_case(text_of(inner)));
            kept[key] = is_own ? scrubbed_own_mac_address : "02:00:00:00:00:02";
        } else if (std::ranges::find(known, key) != known.end()) {
            kept[key] = known_properties_of(inner, own_mac_addresses, depth - 1);
        }
    }
    return kept;
}

std::string as_text(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace

std::optional<Collection> parse_collection(std::string_view json) {
    const Json root = parse(json);
    if (!root.is_object()) return std::nullopt;
    return Collection{links_of(member(root, "Members")), text_of(member(root, "Members@odata.nextLink"))};
}

std::optional<Chassis> parse_chassis(std::string_view json) {
    const Json root = parse(json);
    if (!root.is_object()) return std::nullopt;
    Chassis chassis;
    chassis.type = text_of(member(root, "ChassisType"));
    chassis.systems = links_of(member(member(root, "Links"), "ComputerSystems"));
    for (const char* name : {"EnvironmentMetrics", "Power"}) {
        if (auto link = link_of(member(root, name)); !link.empty()) chassis.power_links.push_back(std::move(link));
    }
    chassis.sensors_link = link_of(member(root, "Sensors"));
    return chassis;
}

std::optional<PowerValues> parse_power(std::string_view json) {
    const Json root = parse(json);
    if (!root.is_object()) return std::nullopt;
    if (root.contains("PowerControl")) return from_power_controls(member(root, "PowerControl"));
    return root.contains("Reading") ? from_sensor(root) : from_environment_metrics(root);
}

std::optional<std::string> parse_interfaces_link(std::string_view json) {
    const Json root = parse(json);
    return root.is_object() ? std::optional{link_of(member(root, "EthernetInterfaces"))} : std::nullopt;
}

std::optional<std::string> parse_mac_address(std::string_view json) {
    const Json root = parse(json);
    return root.is_object() ? std::optional{lower_case(text_of(member(root, "MACAddress")))} : std::nullopt;
}

std::string scrubbed(std::string_view json, const std::set<std::string>& own_mac_addresses) {
    const Json root = parse(json);
    return root.is_object() ? as_text(known_properties_of(root, own_mac_addresses, 6)) : "null";
}

std::string session_request(const std::string& user, const std::string& password) {
    return as_text({{"UserName", user}, {"Password", password}});
}

}  // namespace sjoule::redfish
