#include "slurm/conf/show_config.hpp"

#include <algorithm>

#include "core/model/text.hpp"

namespace sjoule {

SlurmConfig::SlurmConfig(std::string_view text) {
    for (const auto line : split(text, '\n')) {
        const auto equals = line.find('=');
        if (equals == std::string_view::npos) continue;
        const auto value = trim(line.substr(equals + 1));
        values_.try_emplace(std::string{trim(line.substr(0, equals))}, value == "(null)" ? "" : value);
    }
}

std::string SlurmConfig::operator[](const std::string& key) const {
    const auto found = values_.find(key);
    return found == values_.end() ? "" : found->second;
}

bool SlurmConfig::lists(const std::string& key, std::string_view word) const {
    const std::string value = lower_case((*this)[key]);
    return std::ranges::count(split(value, ','), lower_case(word)) > 0;
}

}  // namespace sjoule
