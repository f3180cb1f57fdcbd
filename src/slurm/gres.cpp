#include "slurm/gres.hpp"

#include <algorithm>

#include "model/hostlist.hpp"
#include "model/text.hpp"
#include "slurm/conf_text.hpp"

namespace sjoule {
namespace {

using Order = std::vector<std::optional<std::size_t>>;

std::vector<std::string> files_in(const std::string& list) {
    return expand_hostlist(list).value_or(std::vector<std::string>{});
}

bool has_file(const GpuAddress& gpu, const std::vector<std::string>& paths) {
    return std::any_of(paths.begin(), paths.end(), [&](const std::string& path) {
        return std::find(gpu.files.begin(), gpu.files.end(), path.substr(path.rfind('/') + 1)) != gpu.files.end();
    });
}

bool is_nvidia(const GpuAddress& gpu) { return gpu.files.empty() || gpu.files.front().starts_with("nvidia"); }

struct ListedGpu {
    std::optional<std::size_t> gpu;
    std::string file;
    std::optional<std::size_t> links_position;
};

struct NodeGres {
    std::vector<ListedGpu> listed;
    std::string detector;
};

void add_files(ConfFields& fields, const std::vector<GpuAddress>& gpus, std::vector<ListedGpu>& listed) {
    const auto add = [&](const std::vector<std::string>& paths) {
        if (paths.empty()) return;
        const auto links = split(fields["links"], ',');
        ListedGpu entry{std::nullopt, paths.front(), std::nullopt};
        if (const auto self = std::find(links.begin(), links.end(), "-1"); self != links.end()) {
            entry.links_position = static_cast<std::size_t>(self - links.begin());
        }
        for (std::size_t i = 0; i < gpus.size(); ++i) {
            if (has_file(gpus[i], paths)) entry.gpu = i;
        }
        listed.push_back(entry);
    };
    for (const auto& file : files_in(fields["file"])) add({file});
    add(files_in(fields["multiplefiles"]));
}

NodeGres parse_for_node(std::string_view text, const std::string& node, const std::vector<GpuAddress>& gpus) {
    NodeGres gres;
    std::string everywhere;
    std::string here;
    for (ConfFields& fields : lines_for_node(text, node)) {
        if (fields.contains("autodetect"))
            (fields.contains("nodename") ? here : everywhere) = lower_case(fields["autodetect"]);
        if (lower_case(fields["name"]) == "gpu") add_files(fields, gpus, gres.listed);
    }
    gres.detector = here.empty() ? everywhere : here;
    return gres;
}

// Of one maker's, since a node's display may be another's.
Order whole_gpus_by_file(const std::vector<GpuAddress>& gpus, bool nvidia) {
    Order order;
    for (std::size_t i = 0; i < gpus.size(); ++i) {
        if (!gpus[i].files.empty() && is_nvidia(gpus[i]) == nvidia) order.emplace_back(i);
    }
    std::stable_sort(order.begin(), order.end(),
                     [&](auto a, auto b) { return host_order(gpus[*a].files.front(), gpus[*b].files.front()); });
    return order;
}

std::optional<int> parse_count(std::string_view text) {
    const bool thousands = text.ends_with('K') || text.ends_with('k');
    const auto count = parse_integer<std::uint16_t>(text.substr(0, text.size() - (thousands ? 1 : 0)));
    return count ? std::optional{*count * (thousands ? 1024 : 1)} : std::nullopt;
}

}  // namespace

Result<Order> slurm_gpu_order(const std::optional<std::string>& gres_conf, const std::string& node,
                              const std::vector<GpuAddress>& gpus, bool complete) {
    NodeGres gres = parse_for_node(gres_conf.value_or(""), node, gpus);
    auto& listed = gres.listed;
    const bool nvidia = gres.detector != "rsmi" && std::any_of(gpus.begin(), gpus.end(), is_nvidia);
    const Order by_file = whole_gpus_by_file(gpus, nvidia);
    Order by_pci = by_file;
    std::stable_sort(by_pci.begin(), by_pci.end(), [&](auto a, auto b) { return gpus[*a].pci < gpus[*b].pci; });

    // The `nvidia` plugin detects GPUs too, but no links, so they stay in the order of their files.
    const bool by_links = gres.detector == "nvml" || gres.detector == "rsmi";
    if (!complete && (listed.empty() || by_links)) return fail("the GPUs after it would take each other's numbers");
    if (by_pci != by_file && !gres_conf) {
        return fail("their PCI and device-file orders differ and gres.conf was not found (set slurm.gres_conf)");
    }
    // ROCm's releases have numbered them both ways.
    if (by_pci != by_file && gres.detector == "rsmi") {
        return fail("their PCI and device-file orders differ, and ROCm may follow either");
    }
    const bool sliced = std::any_of(gpus.begin(), gpus.end(), [](const GpuAddress& gpu) { return gpu.files.empty(); });
    if (listed.empty() && sliced && !by_links)
        return fail("the node has MIG slices, and no AutoDetect=nvml in gres.conf");
    if (listed.empty()) return by_links ? by_pci : by_file;

    std::stable_sort(listed.begin(), listed.end(),
                     [](const auto& a, const auto& b) { return host_order(a.file, b.file); });
    const auto rank = [&](const ListedGpu& entry) {
        if (!by_links) return entry.links_position.value_or(SIZE_MAX);
        return static_cast<std::size_t>(std::find(by_pci.begin(), by_pci.end(), entry.gpu) - by_pci.begin());
    };
    std::stable_sort(listed.begin(), listed.end(), [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
    Order order;
    for (const auto& entry : listed) order.push_back(entry.gpu);
    return order;
}

int count_gres(std::string_view gres_list, std::string_view name) {
    int count = 0;
    // The pieces of a list in brackets come apart too, and none of them starts with the name.
    for (const auto item : split(gres_list, ',')) {
        const auto fields = split(item.substr(0, item.find('(')), ':');
        if (!fields.empty() && lower_case(fields.front()) == name) count += parse_count(fields.back()).value_or(1);
    }
    return count;
}

std::optional<double> shards_of_gpu(std::string_view gres_conf, std::string_view slurm_conf, const std::string& node,
                                    const GpuAddress& gpu, std::size_t gpu_count) {
    int on_node = 0;
    for (ConfFields& fields : lines_for_node(slurm_conf, node)) {
        if (fields.contains("nodename") && fields.contains("gres")) on_node = count_shards(fields["gres"]);
    }
    for (ConfFields& fields : lines_for_node(gres_conf, node)) {
        if (lower_case(fields["name"]) != "shard") continue;
        const auto files = files_in(fields["file"]);
        const int count = parse_count(fields["count"]).value_or(0);
        if (files.empty()) on_node = count;
        if (count > 0 && has_file(gpu, files)) return count / static_cast<double>(files.size());
    }
    if (on_node == 0 || gpu_count == 0) return std::nullopt;
    return on_node / static_cast<double>(gpu_count);
}

}  // namespace sjoule
