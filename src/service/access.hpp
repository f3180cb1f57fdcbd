#pragma once

#include <set>
#include <string>

#include "model/slurm_job.hpp"

namespace sjoule {

// Who is asking, as MUNGE or the kernel vouches.
struct Viewer {
    std::uint32_t uid = 0;
    bool admin = false;
    std::set<std::string> coordinated_accounts;

    [[nodiscard]] bool may_see(const JobIdentity& job) const {
        return admin || job.uid == uid || coordinated_accounts.contains(job.account);
    }
};

}  // namespace sjoule
