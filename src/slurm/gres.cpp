#include "slurm/gres.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <numeric>

#include "model/hostlist.hpp"
#include "model/text.hpp"
#include "system/file.hpp"

namespace sjoule {
namespace {

using Order = std::vector<std::optional<std::size_t>>;
using Fields = std::map<std::string, std::string>;

std::string lower(std::string_view text) {
    std::string result{text};
    for (char& letter : result) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return result;
}

// Without comments, and with continued lines joined.
std::vector<std::string> logical_lines(std::string_view text) {
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    std::vector<std::string> lines(1);
    for (auto line : split(text, '\n')) {
        line = trim(line.substr(0, line.find('#')));
        const bool continues = line.ends_with('\\');
        (lines.back() += line.substr(0, line.size() - (continues ? 1 : 0))) += ' ';
        if (!continues) lines.emplace_back();
    }
    return lines;
}

Fields parse_fields(std::string line) {
    for (char& letter : line) letter = letter == '"' ? ' ' : letter;
    std::string spaced;
    for (const char letter : line) spaced += letter == '=' ? std::string{" = "} : std::string{letter};
    const auto tokens = words(spaced);
    Fields fields;
    for (std::size_t i = 1; i + 1 < tokens.size(); ++i) {
        if (tokens[i] == "=") fields[lower(tokens[i - 1])] = tokens[i + 1];
    }
    return fields;
}

struct ListedGpu {
    std::optional<std::size_t> gpu;
    std::string file;
    std::optional<std::size_t> links_position;
};

struct NodeGres {
    std::vector<ListedGpu> listed;
    bool detects = false;
};

void add_files(Fields& fields, const std::vector<GpuAddress>& gpus, std::vector<ListedGpu>& listed) {
    const auto links = split(fields["links"], ',');
    const auto self = std::find(links.begin(), links.end(), "-1");
    for (const auto& file : expand_hostlist(fields["file"]).value_or(std::vector<std::string>{})) {
        ListedGpu entry{std::nullopt, file, std::nullopt};
        if (self != links.end()) entry.links_position = static_cast<std::size_t>(self - links.begin());
        for (std::size_t i = 0; i < gpus.size(); ++i) {
            if (gpus[i].minor && file.ends_with("/nvidia" + std::to_string(*gpus[i].minor))) entry.gpu = i;
        }
        listed.push_back(entry);
    }
}

NodeGres parse_for_node(std::string_view text, const std::string& node, const std::vector<GpuAddress>& gpus) {
    NodeGres gres;
    std::string everywhere;
    std::string here;
    for (const auto& line : logical_lines(text)) {
        Fields fields = parse_fields(line);
        const bool names_nodes = fields.contains("nodename");
        const auto nodes = expand_hostlist(fields["nodename"]).value_or(std::vector<std::string>{});
        if (names_nodes && std::find(nodes.begin(), nodes.end(), node) == nodes.end()) continue;
        if (fields.contains("autodetect")) (names_nodes ? here : everywhere) = lower(fields["autodetect"]);
        if (lower(fields["name"]) == "gpu") add_files(fields, gpus, gres.listed);
    }
    // The `nvidia` plugin detects GPUs too, but no links, so they stay in the order of their files.
    gres.detects = (here.empty() ? everywhere : here) == "nvml";
    return gres;
}

template <class Key>
Order all_sorted_by(const std::vector<GpuAddress>& gpus, Key key) {
    std::vector<std::size_t> order(gpus.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return gpus[a].*key < gpus[b].*key; });
    return {order.begin(), order.end()};
}

}  // namespace

Result<Order> slurm_gpu_order(const std::optional<std::string>& gres_conf, const std::string& node,
                              const std::vector<GpuAddress>& gpus) {
    Order by_pci = all_sorted_by(gpus, &GpuAddress::pci);
    const Order by_minor = all_sorted_by(gpus, &GpuAddress::minor);
    if (!gres_conf) {
        if (by_pci == by_minor) return by_pci;
        return fail("their PCI and device-file orders differ and gres.conf was not found (set slurm.gres_conf)");
    }
    NodeGres gres = parse_for_node(*gres_conf, node, gpus);
    auto& listed = gres.listed;
    if (listed.empty()) return gres.detects ? by_pci : by_minor;

    std::stable_sort(listed.begin(), listed.end(),
                     [](const auto& a, const auto& b) { return host_order(a.file, b.file); });
    const auto rank = [&](const ListedGpu& entry) {
        if (!gres.detects) return entry.links_position.value_or(SIZE_MAX);
        return static_cast<std::size_t>(std::find(by_pci.begin(), by_pci.end(), entry.gpu) - by_pci.begin());
    };
    std::stable_sort(listed.begin(), listed.end(), [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
    Order order;
    for (const auto& entry : listed) order.push_back(entry.gpu);
    return order;
}

Result<std::string> read_gres_conf(const std::string& path) {
    auto text = read_file(path);
    if (!text) return text;
    auto lines = logical_lines(*text);
    int includes_left = 100;
    std::string whole;
    for (std::size_t next = 0; next < lines.size(); ++next) {
        const auto tokens = words(lines[next]);
        if (tokens.size() != 2 || lower(tokens[0]) != "include") {
            (whole += lines[next]) += '\n';
            continue;
        }
        if (--includes_left < 0) return fail(path + " includes over 100 files, or itself");
        auto included = read_file((tokens[1].starts_with('/') ? "" : parent_of(path) + "/") + std::string{tokens[1]});
        if (!included) return included;
        const auto more = logical_lines(*included);
        lines.insert(lines.begin() + static_cast<std::ptrdiff_t>(next) + 1, more.begin(), more.end());
    }
    return whole;
}

}  // namespace sjoule
