#include "measure/sensors/redfish_search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/ranges.hpp"

namespace sjoule::redfish {
namespace {

constexpr std::size_t most_chassis = 256;
constexpr std::size_t most_sensors = 4096;

struct NamedChassis {
    std::string name;
    Chassis chassis;
};

using ChassisList = std::vector<NamedChassis>;

tl::unexpected<BmcFault> not_redfish(const Client& client) {
    return no_reading(client.subject() + " does not answer as a Redfish service does. Check redfish.url");
}

std::string last_segment(std::string_view link) {
    link = link.substr(0, link.find_last_not_of('/') + 1);
    return std::string{link.substr(link.rfind('/') + 1)};
}

// The links in a collection. One that does not exist has none.
BmcResult<std::vector<std::string>> list_members(Client& client, std::string next, std::size_t most) {
    std::vector<std::string> links;
    for (std::size_t pages = 1; !next.empty(); ++pages) {
        const auto page = client.get(next);
        if (!page) return tl::unexpected{page.error()};
        if (!*page) break;
        const auto collection = parse_collection((*page)->json);
        if (!collection) return not_redfish(client);
        links.insert(links.end(), collection->members.begin(), collection->members.end());
        if (std::max(pages, links.size()) > most)
            return no_reading(client.subject() + " lists too many parts. Set redfish.url to the node's own BMC");
        next = collection->next_page;
    }
    return links;
}

int usefulness(const PowerValues& values) {
    if (values.watts) return 3;
    if (values.total_joules) return 2;
    return values.has_meter ? 1 : 0;
}

// No property marks a sensor as the whole node's, so only a known name does.
BmcResult<PowerPage> find_total_sensor(Client& client, const std::string& sensors_link) {
    // On a Cray EX this id is also that of the blade's own controller, so there the sensor's name decides.
    constexpr std::string_view cray_input = "ChassisVoltageRegulator0InputPower";
    const auto links = list_members(client, sensors_link, most_sensors);
    if (!links) return tl::unexpected{links.error()};
    PowerPage found;
    for (const std::string& link : *links) {
        const std::string id = last_segment(link);
        if (id != cray_input && !names_whole_node(id)) continue;
        const auto page = read_power_page(client, link);
        if (!page) return tl::unexpected{page.error()};
        if (!*page || (id == cray_input && (*page)->values.name != "Node")) continue;
        if (usefulness((*page)->values) > usefulness(found.values)) found = **page;
    }
    return found;
}

BmcResult<PowerPage> best_page_of(Client& client, const Chassis& chassis) {
    PowerPage best;
    for (const auto& link : chassis.power_links) {
        const auto page = read_power_page(client, link);
        if (!page) return tl::unexpected{page.error()};
        if (*page && usefulness((*page)->values) > usefulness(best.values)) best = **page;
        if (best.values.watts) return best;
    }
    return find_total_sensor(client, chassis.sensors_link).map([&](const PowerPage& sensor) {
        return usefulness(sensor.values) > usefulness(best.values) ? sensor : best;
    });
}

bool has_type(const Chassis& chassis, std::initializer_list<std::string_view> types) {
    return std::ranges::find(types, chassis.type) != types.end();
}

// NVIDIA's HGX baseboard shows itself as a second computer, with chassis of its own.
bool is_of_gpu_baseboard(std::string_view name) { return name.starts_with("HGX_"); }

bool is_part(const NamedChassis& each) {
    return is_of_gpu_baseboard(each.name) ||
           has_type(each.chassis, {"Card", "Component", "Module", "StorageEnclosure"});
}

// A Cray EX has no links between the two, but gives them one name.
bool holds(const NamedChassis& each, const std::string& computer) {
    const auto is_it = [&](const std::string& link) { return last_segment(link) == computer; };
    return each.chassis.systems.empty() ? each.name == computer : std::ranges::any_of(each.chassis.systems, is_it);
}

// The link of each computer, by its name.
using Computers = std::map<std::string, std::string>;

BmcResult<Computers> list_computers(Client& client, const ChassisList& all) {
    auto links = list_members(client, "/redfish/v1/Systems", most_chassis);
    if (!links) return tl::unexpected{links.error()};
    for (const NamedChassis& each : all)
        links->insert(links->end(), each.chassis.systems.begin(), each.chassis.systems.end());
    Computers computers;
    for (const std::string& link : *links) {
        if (!is_of_gpu_baseboard(last_segment(link))) computers.emplace(last_segment(link), link);
    }
    return computers;
}

BmcResult<bool> has_own_interface(Client& client, const std::string& computer, const std::set<std::string>& own) {
    const auto page = client.get(computer);
    if (!page) return tl::unexpected{page.error()};
    const auto links =
        list_members(client, *page ? parse_interfaces_link((*page)->json).value_or("") : "", most_chassis);
    if (!links) return tl::unexpected{links.error()};
    for (const std::string& link : *links) {
        const auto port = client.get(link);
        if (!port) return tl::unexpected{port.error()};
        if (*port && own.contains(parse_mac_address((*port)->json).value_or(""))) return true;
    }
    return false;
}

// Those that can be this node: all, unless one of them has a MAC address of ours.
BmcResult<Computers> narrow_to_own(Client& client, const Computers& computers, const NodeMarks& node) {
    if (computers.size() < 2 || node.mac_addresses.empty()) return computers;
    Computers own;
    for (const auto& [name, link] : computers) {
        const auto matches = has_own_interface(client, link, node.mac_addresses);
        if (!matches) return tl::unexpected{matches.error()};
        if (*matches) own.emplace(name, link);
    }
    return own.empty() ? computers : own;
}

// Whether the chassis is around exactly one of the computers, and around nothing more that could draw power.
bool can_be_the_node(const NamedChassis& each, const ChassisList& all, const Computers& computers) {
    const Chassis& chassis = each.chassis;
    if (is_of_gpu_baseboard(each.name) || has_type(chassis, {"Rack", "Row", "Pod"})) return false;
    // A blade's BMC shows one computer, even where the enclosure around it holds many.
    if (has_type(chassis, {"Enclosure", "Zone"})) return all.size() == 1 && computers.size() == 1;
    // A GB200's tray is a shelf, and all else in it is a part.
    const auto whole_chassis = std::ssize(all) - std::ranges::count_if(all, is_part);
    if (has_type(chassis, {"Shelf"}) && (whole_chassis > 1 || computers.size() != 1)) return false;
    if (is_part(each) && chassis.type != "Card") return false;
    return computers.empty() ||
           std::ranges::count_if(computers, [&](const auto& computer) { return holds(each, computer.first); }) == 1;
}

BmcResult<PowerPage> find_node_page(Client& client, const ChassisList& all, const NodeMarks& node) {
    const auto computers = list_computers(client, all);
    if (!computers) return tl::unexpected{computers.error()};
    const auto own = narrow_to_own(client, *computers, node);
    if (!own) return tl::unexpected{own.error()};
    std::map<std::string, PowerPage> metered;
    for (const NamedChassis& each : all) {
        const auto is_in_it = [&](const auto& computer) { return holds(each, computer.first); };
        if (!can_be_the_node(each, all, *computers) || (!own->empty() && std::ranges::none_of(*own, is_in_it)))
            continue;
        const auto page = best_page_of(client, each.chassis);
        if (!page) return page;
        // Intel's BMC files the server's total under its main board.
        const bool covers_node = !is_part(each) || page->values.name == "Server Power Control";
        if (page->values.has_meter && covers_node) metered.emplace(each.name, *page);
    }
    if (metered.empty()) return no_watts(client, {});
    if (metered.size() == 1 && own->size() <= 1) return metered.begin()->second;
    return no_reading(
        fmt::format("{} does not show which chassis is the node. If one of these is, name it in redfish.chassis: {}",
                    client.subject(), quoted_list(to_vector(metered, [](const auto& each) { return each.first; }))));
}

BmcResult<PowerPage> find_named_page(Client& client, const ChassisList& all, const std::string& name) {
    if (is_of_gpu_baseboard(name)) {
        return no_reading(fmt::format("the chassis \"{}\" of {} is only a part of the node. Remove redfish.chassis",
                                      name, client.subject()));
    }
    std::vector<std::string> names;
    for (const NamedChassis& each : all) {
        if (each.name == name) return best_page_of(client, each.chassis);
        if (!is_part(each)) names.push_back(each.name);
    }
    return no_reading(fmt::format("{} has no chassis \"{}\". Remove redfish.chassis, or set it to one of these: {}",
                                  client.subject(), name, quoted_list(names)));
}

}  // namespace

BmcResult<PowerPage> find_power_page(Client& client, const NodeMarks& node) {
    const auto links = list_members(client, "/redfish/v1/Chassis", most_chassis);
    if (!links) return tl::unexpected{links.error()};
    if (links->empty()) return not_redfish(client);
    ChassisList all;
    for (const std::string& link : *links) {
        const auto page = client.get(link);
        if (!page) return tl::unexpected{page.error()};
        // Some BMCs list a chassis that they cannot show.
        if (!*page) continue;
        auto chassis = parse_chassis((*page)->json);
        if (!chassis) return not_redfish(client);
        all.push_back({last_segment(link), std::move(*chassis)});
    }
    auto found = node.chassis.empty() ? find_node_page(client, all, node) : find_named_page(client, all, node.chassis);
    if (found && !found->values.watts && !found->values.total_joules) return no_watts(client, found->values);
    return found;
}

BmcResult<std::optional<PowerPage>> read_power_page(Client& client, const std::string& link) {
    const auto page = client.get(link);
    if (!page) return tl::unexpected{page.error()};
    if (!*page) return std::nullopt;
    const auto values = parse_power((*page)->json);
    if (!values) return not_redfish(client);
    return PowerPage{(*page)->path, *values};
}

tl::unexpected<BmcFault> no_watts(const Client& client, const PowerValues& values) {
    const char* cause = "has no power reading of the whole node, or one of 0 W";
    if (values.has_kilowatt_hours) cause = "gives no watts, and its total in kWh is too coarse for a job";
    if (values.ambiguous) cause = "gives several power readings and does not show which is the whole node's";
    return no_reading(fmt::format("{} {}. If that lasts, unset redfish.url and try IPMI", client.subject(), cause));
}

}  // namespace sjoule::redfish
