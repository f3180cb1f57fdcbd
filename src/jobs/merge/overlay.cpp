#include "jobs/merge/overlay.hpp"

#include <algorithm>

namespace sjoule {
namespace {

// A node forgets its oldest steps.
void overlay_one(NodeUsage& stored, NodeUsage& fresh) {
    if (stored.ended || stored.until > fresh.until) return;
    std::map<std::string_view, StepUsage*> by_id;
    for (StepUsage& step : stored.steps) by_id[step.id] = &step;
    for (StepUsage& step : fresh.steps) by_id[step.id] = &step;
    std::vector<StepUsage> steps;
    steps.reserve(by_id.size());
    for (const auto& [id, step] : by_id) steps.push_back(std::move(*step));
    stored = std::move(fresh);
    stored.steps = std::move(steps);
}

}  // namespace

void overlay_parts(std::vector<NodeUsage>& parts, std::vector<NodeUsage> fresh) {
    if (fresh.empty()) return;
    std::map<PartName, std::size_t> places;
    for (std::size_t i = 0; i < parts.size(); ++i) places.emplace_hint(places.end(), part_name(parts[i]), i);
    for (NodeUsage& part : fresh) {
        const auto [place, is_new] = places.try_emplace(part_name(part), parts.size());
        if (is_new) {
            parts.push_back(std::move(part));
        } else {
            overlay_one(parts[place->second], part);
        }
    }
}

}  // namespace sjoule
