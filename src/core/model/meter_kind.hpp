#pragma once

#include <string_view>

namespace sjoule {

// It ends the kind of a meter that covers memory, and a number follows.
constexpr std::string_view memory_class_label = ", memory class ";

// Whether a baseline that a node has kept is for its present meter. Released stores and checkpoints have no class of
// memory.
inline bool is_kept_for_kind(std::string_view kept, std::string_view kind) {
    return kept == kind || kept == kind.substr(0, kind.rfind(memory_class_label));
}

}  // namespace sjoule
