#pragma once

#include "core/model/slurm_job.hpp"
#include "store/database/sqlite.hpp"

// What the store's tables have in common.
namespace sjoule {

// At the default refresh, accounting has most of an hour to hear of a job.
constexpr int most_inquiries = 100;

inline std::optional<std::string> alias_text(const JobIdentity& job) {
    return job.alias ? std::optional{to_string(*job.alias)} : std::nullopt;
}

inline std::optional<std::uint32_t> alias_number(const JobIdentity& job) {
    return job.alias ? std::optional{job.alias->number} : std::nullopt;
}

// The first and last of the aliases that an id names. A plain number names the components "N+0" to "N+127", and '+'
// sorts just before ','.
inline std::pair<std::string, std::string> aliases_named_by(const JobId& id) {
    const std::string text = to_string(id);
    if (id.kind == JobId::Kind::plain) return {text + "+", text + ","};
    return {text, text};
}

}  // namespace sjoule
