#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/model/result.hpp"

namespace sjoule {

std::optional<std::uint32_t> uid_of(const std::string& login);
std::optional<std::string> login_of(std::uint32_t uid);

// Of a user who is given by login or by number, as hub.user is. A number needs no login, and then stands in for one.
std::optional<std::uint32_t> uid_of_user(const std::string& user);
std::string login_of_user(const std::string& user);

// Without its domain, as Slurm names nodes by default.
std::string short_hostname();

// Gives up root for good, after making `own_folder`, if any, for that login if it is missing.
Result<> become(const std::string& login, const std::string& own_folder);

}  // namespace sjoule
