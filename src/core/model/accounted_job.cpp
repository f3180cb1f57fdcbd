#include "core/model/accounted_job.hpp"

#include "core/model/number_range.hpp"
#include "core/model/text.hpp"

namespace sjoule {

std::string accounted_id(const AccountedJob& job) {
    if (job.task_list.empty()) return to_string(job.id);
    return std::to_string(job.id.number) + "_[" + std::string{job.task_list.view()} + "]";
}

std::optional<std::vector<std::uint32_t>> expand_task_list(std::string_view list, std::size_t most) {
    std::vector<std::uint32_t> tasks;
    for (const auto entry : split(list.substr(0, list.find('%')), ',')) {
        const auto colon = entry.find(':');
        const auto range = parse_number_range<std::uint32_t>(entry.substr(0, colon));
        const auto stride =
            parse_integer<std::uint32_t>(colon == std::string_view::npos ? "1" : entry.substr(colon + 1));
        if (!range || stride.value_or(0) == 0) return std::nullopt;
        if (tasks.size() + (range->last - range->first) / *stride >= most) return std::nullopt;
        for (std::uint64_t task = range->first; task <= range->last; task += *stride) {
            tasks.push_back(static_cast<std::uint32_t>(task));
        }
    }
    if (tasks.empty()) return std::nullopt;
    return tasks;
}

}  // namespace sjoule
