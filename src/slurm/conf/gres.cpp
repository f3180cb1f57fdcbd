#include "slurm/conf/gres.hpp"

#include <algorithm>

#include "core/model/hostlist.hpp"
#include "core/model/text.hpp"
#include "slurm/conf/conf_text.hpp"

namespace sjoule {
namespace {

std::optional<int> parse_count(std::string_view text) {
    const bool thousands = text.ends_with('K') || text.ends_with('k');
    const auto count = parse_integer<std::uint16_t>(text.substr(0, text.size() - (thousands ? 1 : 0)));
    return count ? std::optional{*count * (thousands ? 1024 : 1)} : std::nullopt;
}

}  // namespace

bool GpuAddress::has_any(const std::vector<std::string>& paths) const {
    return std::ranges::any_of(paths, [&](const std::string& path) {
        return std::ranges::find(files, path.substr(path.rfind('/') + 1)) != files.end();
    });
}

std::vector<std::string> files_in(const std::string& list) {
    return expand_hostlist(list).value_or(std::vector<std::string>{});
}

std::string gres_of_node(std::string_view slurm_conf, const std::string& node) {
    std::string gres;
    for (ConfFields& fields : lines_for_node(slurm_conf, node)) {
        if (!fields.contains("nodename")) continue;
        if (fields.contains("gres")) gres = fields["gres"];
        // A later DEFAULT is for later nodes.
        if (lower_case(fields["nodename"]) != "default") return gres;
    }
    return {};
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
    int on_node = count_shards(gres_of_node(slurm_conf, node));
    for (ConfFields& fields : lines_for_node(gres_conf, node)) {
        if (lower_case(fields["name"]) != "shard") continue;
        const auto files = files_in(fields["file"]);
        const int count = parse_count(fields["count"]).value_or(0);
        if (files.empty()) on_node = count;
        if (count > 0 && gpu.has_any(files)) return count / static_cast<double>(files.size());
    }
    if (on_node == 0 || gpu_count == 0) return std::nullopt;
    return on_node / static_cast<double>(gpu_count);
}

}  // namespace sjoule
