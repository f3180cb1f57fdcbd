#include "measure/sensors/redfish_search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace sjoule::redfish {
namespace {

constexpr std::size_t most_chassis = 256;

struct Candidate {
    std::string name;
    Chassis chassis;
    PowerPage power;
};

tl::unexpected<BmcFault> not_redfish(const Client& client) {
    return no_reading(client.subject() + " does not answer as a Redfish service does. Check redfish.url");
}

template <class Document>
BmcResult<Document> fetch(Client& client, const std::string& link, std::optional<Document> (*parse)(std::string_view)) {
    const auto page = client.get(link);
    if (!page) return tl::unexpected{page.error()};
    auto document = *page ? parse((*page)->json) : std::nullopt;
    if (!document) return not_redfish(client);
    return std::move(*document);
}

std::string last_segment(std::string_view link) {
    link = link.substr(0, link.find_last_not_of('/') + 1);
    return std::string{link.substr(link.rfind('/') + 1)};
}

BmcResult<std::vector<std::string>> list_chassis(Client& client) {
    std::vector<std::string> links;
    std::string next = "/redfish/v1/Chassis";
    for (std::size_t pages = 1; !next.empty(); ++pages) {
        const auto collection = fetch(client, next, parse_collection);
        if (!collection) return tl::unexpected{collection.error()};
        links.insert(links.end(), collection->members.begin(), collection->members.end());
        if (std::max(pages, links.size()) > most_chassis) {
            return no_reading(client.subject() + " lists too many chassis. Set redfish.url to the node's own BMC");
        }
        next = collection->next_page;
    }
    return links;
}

int usefulness(const PowerValues& values) {
    if (values.watts) return 3;
    if (values.total_joules) return 2;
    return values.has_meter ? 1 : 0;
}

BmcResult<Candidate> examine(Client& client, const std::string& link) {
    auto chassis = fetch(client, link, parse_chassis);
    if (!chassis) return tl::unexpected{chassis.error()};
    PowerPage best;
    for (const auto& power_link : chassis->power_links) {
        const auto page = read_power_page(client, power_link);
        if (!page) return tl::unexpected{page.error()};
        if (*page && usefulness((*page)->values) > usefulness(best.values)) best = **page;
        if (best.values.watts) break;
    }
    return Candidate{last_segment(link), std::move(*chassis), std::move(best)};
}

bool can_be_the_node(const Chassis& chassis, std::size_t chassis_in_all, std::size_t computers_in_all) {
    const auto is_any_of = [&](std::initializer_list<std::string_view> types) {
        return std::find(types.begin(), types.end(), chassis.type) != types.end();
    };
    if (is_any_of({"Card", "Component", "Module", "StorageEnclosure", "Rack", "Row", "Pod"})) return false;
    // A blade's BMC shows one computer, even where the enclosure around it holds many.
    if (is_any_of({"Enclosure", "Shelf", "Zone"})) return chassis_in_all == 1 && computers_in_all == 1;
    return computers_in_all == 0 || (computers_in_all == 1 && !chassis.systems.empty());
}

BmcResult<Candidate> find_node_chassis(Client& client, const std::vector<std::string>& links) {
    std::vector<Candidate> metered;
    std::set<std::string> computers;
    for (const auto& link : links) {
        auto candidate = examine(client, link);
        if (!candidate) return candidate;
        for (const auto& system : candidate->chassis.systems) computers.insert(last_segment(system));
        if (candidate->power.values.has_meter) metered.push_back(std::move(*candidate));
    }
    if (metered.empty()) return no_watts(client, {});
    std::vector<std::string> names;
    std::vector<const Candidate*> possible;
    for (const Candidate& candidate : metered) {
        names.push_back(candidate.name);
        if (can_be_the_node(candidate.chassis, links.size(), computers.size())) possible.push_back(&candidate);
    }
    if (possible.size() == 1) return *possible.front();
    return no_reading(
        fmt::format("{} does not show which chassis is the node. If one of these is, name it in redfish.chassis: {}",
                    client.subject(), quoted_list(names)));
}

BmcResult<Candidate> find_named_chassis(Client& client, const std::vector<std::string>& links,
                                        const std::string& name) {
    std::vector<std::string> names;
    for (const auto& link : links) {
        names.push_back(last_segment(link));
        if (names.back() == name) return examine(client, link);
    }
    return no_reading(fmt::format("{} has no chassis \"{}\". Set redfish.chassis to one of these: {}", client.subject(),
                                  name, quoted_list(names)));
}

}  // namespace

BmcResult<PowerPage> find_power_page(Client& client, const std::string& chassis_name) {
    const auto links = list_chassis(client);
    if (!links) return tl::unexpected{links.error()};
    const auto found =
        chassis_name.empty() ? find_node_chassis(client, *links) : find_named_chassis(client, *links, chassis_name);
    if (!found) return tl::unexpected{found.error()};
    const PowerValues& values = found->power.values;
    if (!values.watts && !values.total_joules) return no_watts(client, values);
    return found->power;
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
    const char* cause = "has no power reading, or one of 0 W";
    if (values.has_kilowatt_hours) cause = "gives no watts, and its total in kWh is too coarse for a job";
    if (values.ambiguous) cause = "gives several power readings and does not show which is the whole node's";
    return no_reading(fmt::format("{} {}. If that lasts, unset redfish.url and try IPMI", client.subject(), cause));
}

}  // namespace sjoule::redfish
