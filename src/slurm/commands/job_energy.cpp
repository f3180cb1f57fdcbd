#include "slurm/commands/job_energy.hpp"

#include <fmt/core.h>

#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"

namespace sjoule {

EnergySupport energy_support_of_release(std::string_view version) {
    // Debian's prints "slurm-wlm 22.05.8".
    const std::string_view line = trim(version);
    const std::string_view release = line.substr(line.rfind(' ') + 1);
    std::vector<int> numbers;
    for (const std::string_view part : split(release, '.')) numbers.push_back(parse_integer<int>(part).value_or(0));
    return {std::string{release}, numbers >= std::vector{25, 11}};
}

std::string modify_job_lines(const std::vector<EnergyEntry>& entries) {
    std::string lines;
    for (const auto& [id, joules, reroll_since] : entries) {
        // Beside a JobID, StartTime selects nothing. Slurm's commands run in UTC here, and take no Z.
        lines += fmt::format("modify job where JobID={} StartTime={} set TRES=energy={}\n", to_string(id),
                             format_timestamp(reroll_since).substr(0, 19), joules);
    }
    return lines + "exit\n";
}

const AccountedJob* record_selected_by(const JobId& id, const AccountedHistory& records) {
    const AccountedJob* latest = nullptr;
    bool is_tied = false;
    for (const AccountedJob& record : records.jobs) {
        if (!id.covers(record.raw_id.value_or(0), record.id)) continue;
        if (!record.submit || record.id != id || record.state.view() == "RESIZING") return nullptr;
        if (latest != nullptr && latest->raw_id != record.raw_id) return nullptr;
        if (latest != nullptr && *record.submit < *latest->submit) continue;
        is_tied = latest != nullptr && record.submit == latest->submit;
        latest = &record;
    }
    return is_tied ? nullptr : latest;
}

}  // namespace sjoule
