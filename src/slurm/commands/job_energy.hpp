#pragma once

#include <string>
#include <vector>

#include "core/model/accounted_job.hpp"

// Setting a finished job's energy with `sacctmgr modify job`.
namespace sjoule {

struct EnergyEntry {
    JobId id;  // "123_4" or "123+0" where it has such a name, since a plain number also selects all of those.
    std::int64_t joules = 0;
    // slurmdbd adds up the cluster's usage again from this time on. Without it, it would go back to the job's start.
    WallTime reroll_since;
};

// What decides whether the hub may do it. The last two are asked only of a release that can.
struct EnergySupport {
    std::string release;  // "25.11.7"
    bool can_set_tres = false;
    std::string energy_plugin{};  // Empty if Slurm measures no energy itself.
    bool is_operator = false;
};

// From what `sacctmgr --version` prints.
EnergySupport energy_support_of_release(std::string_view version);

// What `sacctmgr --immediate` reads from its input.
std::string modify_job_lines(const std::vector<EnergyEntry>& entries);

// The one record that `modify job` would change for that id. There is none if it would change several, or may do so:
// it takes the latest record of each raw id, and also every record from before a change of size.
const AccountedJob* record_selected_by(const JobId& id, const AccountedHistory& records);

}  // namespace sjoule
