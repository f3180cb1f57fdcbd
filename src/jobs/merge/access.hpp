#pragma once

#include <set>
#include <string>

#include "core/model/slurm_job.hpp"

namespace sjoule {

// Who is asking, as MUNGE or the kernel vouches.
struct Viewer {
    std::uint32_t uid = 0;
    bool admin = false;
    std::set<std::string, std::less<>> coordinated_accounts;
    std::string login{};
    bool reader = false;  // May see every account's totals.

    static Viewer root() { return {0, true, {}}; }

    [[nodiscard]] std::string name() const { return login.empty() ? "uid " + std::to_string(uid) : login; }
    [[nodiscard]] bool sees_others() const { return admin || !coordinated_accounts.empty(); }

    // An imported job may have only its owner's name.
    [[nodiscard]] bool may_see(std::optional<std::uint32_t> owner, std::string_view user,
                               std::string_view account) const {
        return admin || (owner ? *owner == uid : !login.empty() && user == login) ||
               coordinated_accounts.contains(account);
    }

    [[nodiscard]] bool may_see(const JobIdentity& job) const { return may_see(job.uid, job.user, job.account); }
};

}  // namespace sjoule
