#pragma once

#include "hub/agents.hpp"
#include "model/finding.hpp"
#include "settings/settings.hpp"
#include "wire/http.hpp"

namespace sjoule {

// The HTTP routes. It is called from many threads, each of which borrows a connection to the store.
class Api {
public:
    using CoordinatedAccounts = std::function<std::set<std::string>(const std::string& login)>;

    using Health = std::function<Findings()>;

    Api(const Settings& settings, Agents& agents, CoordinatedAccounts coordinated_accounts, Health slurm_health = {});

    HttpReply handle(const HttpRequest& request, const std::string& authorization);

private:
    [[nodiscard]] Result<Viewer> authenticate(const HttpRequest& request, const std::string& authorization) const;
    HttpReply job(std::string_view rest_of_path, const HttpRequest& http, const Viewer& viewer);
    HttpReply nodes(const HttpRequest& http, const Viewer& viewer);
    HttpReply health();
    HttpReply from_store(const std::function<HttpReply(const StoreReader&)>& read);

    const Settings& settings_;
    Signer signer_;
    Agents& agents_;
    CoordinatedAccounts coordinated_accounts_;
    Health slurm_health_;
    std::mutex mutex_;
    std::condition_variable reader_returned_;
    std::vector<Store> idle_readers_;
    int readers_in_use_ = 0;
};

}  // namespace sjoule
