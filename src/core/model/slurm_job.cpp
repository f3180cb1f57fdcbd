#include "core/model/slurm_job.hpp"

#include <algorithm>
#include <array>

namespace sjoule {

void JobIdentity::fill_unknowns_from(const JobIdentity& other) {
    if (raw_id == 0) raw_id = other.raw_id;
    if (!restart_count) restart_count = other.restart_count;
    if (!alias) alias = other.alias;
    if (!uid) uid = other.uid;
    if (!cpus) cpus = other.cpus;
    for (const auto text : {&JobIdentity::user, &JobIdentity::account, &JobIdentity::partition, &JobIdentity::name,
                            &JobIdentity::hostlist}) {
        if ((this->*text).empty()) this->*text = other.*text;
    }
}

bool is_final_state(std::string_view state) {
    constexpr std::array<std::string_view, 11> final_states{"COMPLETED",     "CANCELLED", "FAILED",    "TIMEOUT",
                                                            "NODE_FAIL",     "PREEMPTED", "BOOT_FAIL", "DEADLINE",
                                                            "OUT_OF_MEMORY", "REQUEUED",  "REVOKED"};
    return std::find(final_states.begin(), final_states.end(), state) != final_states.end();
}

}  // namespace sjoule
