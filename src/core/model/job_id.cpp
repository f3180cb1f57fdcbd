#include "core/model/job_id.hpp"

#include "core/model/text.hpp"

namespace sjoule {

bool JobId::covers(RawJobId raw_id, const std::optional<JobId>& alias) const {
    if (kind != Kind::plain) return alias == *this;
    return raw_id == number || (alias && alias->number == number);
}

std::optional<JobId> parse_job_id(std::string_view text) {
    const auto mark = text.find_first_of("_+");
    const auto number = parse_integer<std::uint32_t>(text.substr(0, mark));
    if (!number || *number == 0) return std::nullopt;
    if (mark == std::string_view::npos) return JobId{*number};
    const auto index = parse_integer<std::uint32_t>(text.substr(mark + 1));
    if (!index) return std::nullopt;
    return JobId{*number, text[mark] == '_' ? JobId::Kind::array_task : JobId::Kind::component, *index};
}

std::string to_string(const JobId& id, std::string_view task_list) {
    std::string text = std::to_string(id.number);
    if (!task_list.empty()) return text + "_[" + std::string{task_list} + "]";
    if (id.kind == JobId::Kind::plain) return text;
    return text + (id.kind == JobId::Kind::array_task ? '_' : '+') + std::to_string(id.index);
}

}  // namespace sjoule
