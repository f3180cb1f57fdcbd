#pragma once

#include <stdexcept>

#include "core/model/job.hpp"
#include "core/model/text.hpp"
#include "core/system/file.hpp"

namespace sjoule::bench {

using PowerLog = std::vector<std::pair<std::string, std::vector<Real>>>;

// The file has a row for each minute: its offset, then each node's watts, empty where the reading was missed.
inline PowerLog read_power_log(const std::string& path) {
    const auto text = read_file(path);
    if (!text) throw std::runtime_error{text.error().message};
    PowerLog log;
    for (const std::string_view line : split(trim(*text), '\n')) {
        const auto cells = split(trim(line), ',');
        const bool is_header = log.empty();
        for (std::size_t column = 1; column < cells.size(); ++column) {
            const std::string cell{cells[column]};
            if (is_header) {
                log.push_back({cell, {}});
            } else {
                log.at(column - 1).second.push_back(cell.empty() ? Real{} : std::stod(cell));
            }
        }
    }
    return log;
}

}  // namespace sjoule::bench
