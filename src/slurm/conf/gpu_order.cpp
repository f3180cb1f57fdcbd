#include "slurm/conf/gpu_order.hpp"

#include <algorithm>

#include "core/model/hostlist.hpp"
#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "slurm/conf/conf_text.hpp"

namespace sjoule {
namespace {

// One GPU, as the files list it or as Slurm detects it.
struct GpuRecord {
    std::string type;  // In lower case.
    std::string file;  // Without its folder. Empty for one that only slurm.conf counts.
    std::optional<std::size_t> gpu{};
    std::optional<std::size_t> links_position{};
};

using GpuRecords = std::vector<GpuRecord>;

struct NodeGres {
    GpuRecords listed;
    std::string detector;
};

void add_files(ConfFields& fields, const std::vector<GpuAddress>& gpus, GpuRecords& listed) {
    const auto add = [&](const std::vector<std::string>& paths) {
        if (paths.empty()) return;
        GpuRecord record{lower_case(fields["type"]), paths.front().substr(paths.front().rfind('/') + 1)};
        const auto links = split(fields["links"], ',');
        if (const auto self = std::ranges::find(links, "-1"); self != links.end())
            record.links_position = static_cast<std::size_t>(self - links.begin());
        for (std::size_t i = 0; i < gpus.size(); ++i) {
            if (gpus[i].has_any(paths)) record.gpu = i;
        }
        listed.push_back(record);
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
    if (gres.detector == "off") gres.detector.clear();
    return gres;
}

using TypeCounts = std::vector<std::pair<std::string, int>>;

// In the order of a list such as "gpu:v100:1,gpu:a100:2". If any has a type, those with none are passed over.
TypeCounts gpu_types_in(std::string_view gres_list) {
    TypeCounts types;
    for (const auto item : split(gres_list, ',')) {
        auto fields = split(item.substr(0, item.find('(')), ':');
        if (fields.empty() || lower_case(fields.front()) != "gpu") continue;
        std::erase(fields, "no_consume");
        const auto count = fields.size() > 1 ? parse_integer<std::uint16_t>(fields.back()) : std::nullopt;
        const std::string type = fields.size() > (count ? 2U : 1U) ? lower_case(fields[1]) : "";
        auto same = std::ranges::find(types, type, &TypeCounts::value_type::first);
        if (same == types.end()) same = types.emplace(same, type, 0);
        same->second += count.value_or(1);
    }
    if (types.size() > 1) std::erase_if(types, [](const auto& entry) { return entry.first.empty(); });
    return types;
}

// Each of slurm.conf's types takes its count from gres.conf's lines, in their order.
GpuRecords counted_records(const TypeCounts& types, const GpuRecords& listed) {
    GpuRecords counted;
    for (auto [type, left] : types) {
        for (const GpuRecord& record : listed) {
            if (left == 0 || (!type.empty() && record.type != type)) continue;
            counted.emplace_back(record).type = type;
            --left;
        }
        counted.insert(counted.end(), static_cast<std::size_t>(left), {type, ""});
    }
    return counted;
}

void sort_by_file(GpuRecords& records) {
    std::ranges::stable_sort(records, [](const GpuRecord& a, const GpuRecord& b) {
        return a.file.empty() || b.file.empty() ? !a.file.empty() : host_order(a.file, b.file);
    });
}

void sort_by_longest_type(GpuRecords& records) {
    sort_by_file(records);
    std::ranges::stable_sort(records, [](const GpuRecord& a, const GpuRecord& b) {
        return a.type.size() != b.type.size() ? a.type.size() > b.type.size() : a.type < b.type;
    });
}

bool is_nvidia(const GpuAddress& gpu) { return gpu.files.empty() || gpu.files.front().starts_with("nvidia"); }

// In the order of their files. The `nvidia` plugin finds no links, and the others' follow the PCI addresses.
GpuRecords detected_records(const std::vector<GpuAddress>& gpus, const std::string& detector) {
    GpuRecords detected;
    if (detector != "nvml" && detector != "nvidia" && detector != "rsmi") return detected;
    for (std::size_t i = 0; i < gpus.size(); ++i) {
        if (gpus[i].files.empty() || is_nvidia(gpus[i]) == (detector == "rsmi")) continue;
        GpuRecord record{lower_case(gpus[i].model), gpus[i].files.front(), i};
        std::ranges::replace(record.type, ' ', '_');
        if (detector != "nvidia")
            record.links_position = static_cast<std::size_t>(
                std::ranges::count_if(gpus, [&](const GpuAddress& other) { return other.pci < gpus[i].pci; }));
        detected.push_back(record);
    }
    sort_by_file(detected);
    return detected;
}

// A detected GPU takes the longest configured type that is a part of its name, while any of that type is left.
void give_configured_types(GpuRecords& detected, GpuRecords counted) {
    sort_by_longest_type(counted);
    sort_by_longest_type(detected);
    for (GpuRecord& record : detected) {
        const auto match = std::ranges::find_if(counted, [&](const GpuRecord& each) {
            return !each.type.empty() && record.type.find(each.type) != std::string::npos;
        });
        if (match == counted.end()) continue;
        record.type = match->type;
        counted.erase(match);
    }
    sort_by_file(detected);
}

// A detected GPU that nothing counts is dropped, and a listed one that is not detected is kept.
GpuRecords matched_records(GpuRecords counted, GpuRecords detected) {
    give_configured_types(detected, counted);
    sort_by_file(counted);
    GpuRecords matched;
    for (const GpuRecord& record : counted) {
        const auto match = std::ranges::find_if(detected, [&](const GpuRecord& each) {
            return (record.type.empty() || record.type == each.type) && (record.file.empty() || record.gpu == each.gpu);
        });
        if (match != detected.end()) {
            matched.push_back(*match);
            detected.erase(match);
        } else if (!record.file.empty()) {
            matched.push_back(record);
        }
    }
    return matched;
}

bool all_of_one_type(const GpuRecords& records) {
    return std::ranges::all_of(records, [&](const GpuRecord& record) { return record.type == records.front().type; });
}

constexpr const char* no_gres_in_slurm_conf = "the node has GPUs of several types, and slurm.conf gives it no Gres";

Result<GpuRecords> order_as_listed(const GpuRecords& listed, const TypeCounts& types,
                                   const std::vector<GpuAddress>& gpus, bool complete) {
    if (listed.empty() && complete && gpus.size() == 1) return GpuRecords{{"", "", 0}};
    if (listed.empty()) return fail("gres.conf has no AutoDetect and no File for this node's GPUs");
    if (!types.empty()) return counted_records(types, listed);
    if (!all_of_one_type(listed)) return fail(no_gres_in_slurm_conf);
    return listed;
}

Result<GpuRecords> order_as_detected(const NodeGres& gres, const TypeCounts& types, const GpuRecords& detected) {
    const auto by_links = [](const GpuRecord& record) { return record.links_position.value_or(SIZE_MAX); };
    if (gres.detector == "rsmi" && !std::ranges::is_sorted(detected, {}, by_links))
        return fail("their PCI and device-file orders differ, and ROCm's releases have followed either");
    if (types.empty() && gres.listed.empty() && !all_of_one_type(detected)) return fail(no_gres_in_slurm_conf);
    GpuRecords records = detected;
    if (!types.empty() || !gres.listed.empty())
        records = matched_records(types.empty() ? gres.listed : counted_records(types, gres.listed), detected);
    sort_by_file(records);
    std::ranges::stable_sort(records, {}, by_links);
    return records;
}

}  // namespace

Result<std::vector<std::optional<std::size_t>>> slurm_gpu_order(const GresFiles& files, const std::string& node,
                                                                const std::vector<GpuAddress>& gpus, bool complete) {
    if (!files.gres_conf && gpus.size() > 1) return fail("gres.conf was not found (set slurm.gres_conf)");
    NodeGres gres = parse_for_node(files.gres_conf.value_or(""), node, gpus);
    if (gres.detector == "full") gres.detector = std::ranges::any_of(gpus, is_nvidia) ? "nvml" : "rsmi";
    if (!gres.detector.empty() && !complete) return fail("the GPUs after it would take each other's numbers");
    const TypeCounts types = gpu_types_in(gres_of_node(files.slurm_conf, node));
    const auto records = gres.detector.empty() ? order_as_listed(gres.listed, types, gpus, complete)
                                               : order_as_detected(gres, types, detected_records(gpus, gres.detector));
    if (!records) return fail(records.error());
    return to_vector(*records, &GpuRecord::gpu);
}

}  // namespace sjoule
