#pragma once

#include "jobs/requests/batch_script.hpp"

namespace sjoule {

struct OptionChange {
    std::string option;  // Its long name.
    Text from;           // Empty if the script does not have the option.
    std::string to;
};

// A unified diff for `patch`. Each option keeps its place and its spelling. Empty if there is no change.
std::string script_diff(const BatchScript& script, const std::vector<OptionChange>& changes, std::string_view path);

}  // namespace sjoule
