#include "measure/sensors/traffic.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/model/text.hpp"
#include "core/model/units.hpp"
#include "core/system/file.hpp"
#include "measure/sensors/mounts.hpp"

namespace sjoule {
namespace {

using Words = std::vector<std::string_view>;

std::optional<std::int64_t> field(const Words& line, std::size_t index) {
    return index < line.size() ? parse_integer<std::int64_t>(line[index]) : std::nullopt;
}

void add(std::vector<Traffic>& all, Network network, std::string_view device, const TrafficCounts& counts) {
    auto entry =
        std::ranges::find_if(all, [&](auto& each) { return each.network == network && each.device == device; });
    if (entry == all.end()) entry = all.insert(entry, {network, std::string{device}, {}});
    for (std::size_t i = 0; i < counts.size(); ++i) add_known(entry->counts.at(i), counts.at(i));
}

// A counter at zero has no line, and bytes are the sum that follows the least and the most.
TrafficCounts lustre_counts(std::string_view stats) {
    TrafficCounts counts{0, 0, 0, 0};
    for (const auto text : split(stats, '\n')) {
        const Words line = words(text);
        if (line.empty()) continue;
        if (line[0] == "read_bytes") counts[0] = field(line, 6);
        if (line[0] == "write_bytes") counts[1] = field(line, 6);
        if (line[0] == "open") counts[2] = field(line, 1);
        if (line[0] == "getattr") counts[3] = field(line, 1);
    }
    return counts;
}

void add_lustre(const std::string& sysroot, std::vector<Traffic>& all) {
    for (const char* place : {"/sys/kernel/debug/lustre/llite/", "/proc/fs/lustre/llite/"}) {
        const std::string folder = sysroot + place;
        for (const std::string& mount : list_folder(folder)) {
            if (const auto stats = read_file(folder + mount + "/stats"))
                add(all, Network::lustre, mount.substr(0, mount.rfind('-')), lustre_counts(*stats));
        }
        if (!all.empty()) return;
    }
}

// What crossed the wire. Mounts of one device share their counters.
void add_nfs(const std::string& sysroot, std::vector<Traffic>& all) {
    if (!exists(sysroot + "/proc/fs/nfsfs")) return;
    const std::string text = read_file(sysroot + "/proc/self/mountstats").value_or("");
    const std::string mounts = read_file(sysroot + "/proc/self/mountinfo").value_or("");
    std::map<std::string_view, std::string_view> device_at;
    for (const auto whole : split(mounts, '\n')) {
        if (const auto mount = parse_mount_line(whole); mount && mount->type.starts_with("nfs"))
            device_at[mount->folder] = mount->device;
    }
    std::set<std::string_view> seen;
    std::string_view server;  // Empty in a block that is passed over.
    for (const auto whole : split(text, '\n')) {
        const Words line = words(whole);
        if (line.size() > 7 && line[0] == "device") {
            const auto device = device_at.find(line[4]);
            const bool is_new =
                line[7].starts_with("nfs") && device != device_at.end() && seen.insert(device->second).second;
            server = is_new ? line[1].substr(0, line[1].find(":/")) : "";
        }
        if (server.empty() || line.empty()) continue;
        if (line[0] == "bytes:") add(all, Network::nfs, server, {field(line, 5), field(line, 6), {}, {}});
        if (line[0] == "events:") add(all, Network::nfs, server, {{{}, {}, field(line, 5), {}}});
        if (line[0] == "GETATTR:") add(all, Network::nfs, server, {{{}, {}, {}, field(line, 1)}});
    }
}

void add_infiniband(const std::string& sysroot, std::vector<Traffic>& all) {
    constexpr std::int64_t stuck_at_32_bits = 0xffffffff;
    const std::string cards = sysroot + "/sys/class/infiniband/";
    for (const std::string& card : list_folder(cards)) {
        const std::string ports = cards + card + "/ports/";
        for (const std::string& port : list_folder(ports)) {
            const auto bytes = [&](const char* name) -> std::optional<std::int64_t> {
                const auto quads = read_integer(ports + port + "/counters/" + name);
                if (!quads || *quads == stuck_at_32_bits || *quads >> 61 != 0) return std::nullopt;
                return *quads * 4;
            };
            const TrafficCounts counts{bytes("port_rcv_data"), bytes("port_xmit_data"), {}, {}};
            if (counts != TrafficCounts{}) add(all, Network::infiniband, card + ":" += port, counts);
        }
    }
}

}  // namespace

std::vector<Traffic> read_traffic(const std::string& sysroot) {
    std::vector<Traffic> all;
    add_lustre(sysroot, all);
    add_nfs(sysroot, all);
    add_infiniband(sysroot, all);
    return all;
}

}  // namespace sjoule
