#include "settings/save_keys.hpp"

#include <fmt/format.h>

#include "core/model/text.hpp"

namespace sjoule {
namespace {

Key slowdown_key(std::string name, double& into) {
    return {std::move(name), R"(a percentage from "0%" to "100%", in quotes)", [&into](const SettingValue& value) {
                const auto basis_points = value.integer == 0 ? 0 : parse_slowdown(value.text.value_or(""));
                if (basis_points) into = *basis_points / basis_points_per_one;
                return basis_points.has_value();
            }};
}

Key controls_key(std::vector<ControlKind>& into) {
    return {"save.controls", fmt::format(R"(a list with any of "{}")", fmt::join(control_kind_names, R"(", ")")),
            [&into](const SettingValue& value) {
                if (!value.texts) return false;
                into.clear();
                for (const std::string& name : *value.texts) {
                    if (const auto kind = named<ControlKind>(control_kind_names, name)) into.push_back(*kind);
                }
                return into.size() == value.texts->size();
            }};
}

}  // namespace

std::vector<Key> save_keys(SaveSettings& save) {
    std::vector<Key> keys{switch_key("save.enabled", save.enabled),
                          switch_key("save.dry_run", save.dry_run),
                          slowdown_key("save.max_slowdown", save.max_slowdown),
                          controls_key(save.controls),
                          list_key("save.ceiling_models", save.ceiling_models),
                          duration_key("save.interval", save.interval, "10m"),
                          range_key("save.trial_share", save.trial_share, 0, 1)};
    for (auto& [name, slowdown] : save.by_partition) keys.push_back(slowdown_key("save.partitions." + name, slowdown));
    for (auto& [name, slowdown] : save.by_qos) keys.push_back(slowdown_key("save.qos." + name, slowdown));
    return keys;
}

}  // namespace sjoule
