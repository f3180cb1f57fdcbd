#pragma once

#include <string>
#include <vector>

#include "core/model/job_id.hpp"
#include "core/model/text.hpp"

namespace sjoule::spank {

// The other components of a heterogeneous job, from its environment. That may be forged or
// inherited from another job, and the hub shows only what the user may see anyway.
template <class Variable>
std::vector<RawJobId> components_of(RawJobId leader, Variable variable) {
    constexpr int most_components = 128;
    std::vector<RawJobId> ids;
    for (int group = 0; group < most_components; ++group) {
        const std::string number = std::to_string(group);
        auto id = parse_integer<RawJobId>(variable("SLURM_JOB_ID_HET_GROUP_" + number));
        // An srun that makes the allocation itself sets only the older name.
        if (!id) id = parse_integer<RawJobId>(variable("SLURM_JOB_ID_PACK_GROUP_" + number));
        if (!id || (group == 0 && *id != leader)) break;
        if (group > 0) ids.push_back(*id);
    }
    return ids;
}

}  // namespace sjoule::spank
