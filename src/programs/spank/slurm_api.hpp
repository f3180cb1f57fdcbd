#pragma once

#include <optional>
#include <string>

// The header declares the hooks outside its own extern "C" block.
extern "C" {
#include <slurm/spank.h>
}

namespace sjoule::spank {

template <class T>
std::optional<T> item(spank_t spank, spank_item_t which) {
    T value{};
    return spank_get_item(spank, which, &value) == ESPANK_SUCCESS ? std::optional{value} : std::nullopt;
}

inline std::string text_item(spank_t spank, spank_item_t which) {
    const char* text = item<char*>(spank, which).value_or(nullptr);
    return text != nullptr ? text : "";
}

// From the job's environment, which its user can forge. Nothing if unset or very long.
inline std::optional<std::string> find_job_variable(spank_t spank, const std::string& name,
                                                    std::size_t longest = 1024) {
    std::string value(longest, '\0');
    if (spank_getenv(spank, name.c_str(), value.data(), static_cast<int>(value.size())) != ESPANK_SUCCESS)
        return std::nullopt;
    return value.substr(0, value.find('\0'));
}

inline std::string job_variable(spank_t spank, const std::string& name, std::size_t longest = 1024) {
    return find_job_variable(spank, name, longest).value_or("");
}

}  // namespace sjoule::spank
