#include "measure/sensors/redfish_documents.hpp"

#include <nlohmann/json.hpp>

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
    const std::string state = text_of(member(member(*candidates[0], "Status"), "State"));
    if (state != "Absent" && state != "Disabled" && state != "UnavailableOffline") {
        values.watts = above_zero(member(*candidates[0], "PowerConsumedWatts"));
    }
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
    return chassis;
}

std::optional<PowerValues> parse_power(std::string_view json) {
    const Json root = parse(json);
    if (!root.is_object()) return std::nullopt;
    return root.contains("PowerControl") ? from_power_controls(member(root, "PowerControl"))
                                         : from_environment_metrics(root);
}

}  // namespace sjoule::redfish
