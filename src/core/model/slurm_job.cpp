#include "core/model/slurm_job.hpp"

namespace sjoule {

void JobIdentity::fill_unknowns_from(const JobIdentity& other) {
    if (raw_id == 0) raw_id = other.raw_id;
    if (!restart_count) restart_count = other.restart_count;
    if (!alias) alias = other.alias;
    if (!uid) uid = other.uid;
    if (!cpus) cpus = other.cpus;
    for (const auto text : {&JobIdentity::user, &JobIdentity::account, &JobIdentity::partition, &JobIdentity::name,
                            &JobIdentity::hostlist, &JobIdentity::tag}) {
        if ((this->*text).empty()) this->*text = other.*text;
    }
}

}  // namespace sjoule
