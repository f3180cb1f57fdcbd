#include "core/system/identity.hpp"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <array>

#include "core/model/text.hpp"
#include "core/system/file.hpp"

namespace sjoule {
namespace {

struct Login {
    std::string name;
    uid_t uid = 0;
    gid_t gid = 0;
};

template <class Key, class LookUp>
std::optional<Login> find_login(Key key, LookUp look_up) {
    passwd entry{};
    passwd* found = nullptr;
    std::array<char, 16384> strings{};
    if (look_up(key, &entry, strings.data(), strings.size(), &found) != 0 || found == nullptr) return std::nullopt;
    return Login{entry.pw_name, entry.pw_uid, entry.pw_gid};
}

}  // namespace

std::optional<std::uint32_t> uid_of(const std::string& login) {
    const auto found = find_login(login.c_str(), getpwnam_r);
    return found ? std::optional{found->uid} : std::nullopt;
}

std::optional<std::string> login_of(std::uint32_t uid) {
    const auto found = find_login(uid, getpwuid_r);
    return found ? std::optional{found->name} : std::nullopt;
}

std::optional<std::uint32_t> uid_of_user(const std::string& user) {
    const auto number = parse_integer<std::uint32_t>(user);
    return number ? number : uid_of(user);
}

std::string login_of_user(const std::string& user) {
    const auto number = parse_integer<std::uint32_t>(user);
    return number ? login_of(*number).value_or(user) : user;
}

std::string short_hostname() {
    std::array<char, 256> buffer{};
    gethostname(buffer.data(), buffer.size() - 1);
    const std::string name = buffer.data();
    return name.substr(0, name.find('.'));
}

Result<> become(const std::string& login, const std::string& own_folder) {
    const auto user = find_login(login.c_str(), getpwnam_r);
    if (!user) return fail("there is no login named " + login + ". Make it with: useradd --system " + login);
    if (!own_folder.empty() && !exists(own_folder)) {
        if (auto made = make_folders(own_folder, 0700); !made) return made;
        if (lchown(own_folder.c_str(), user->uid, user->gid) != 0) {
            return fail(system_error("cannot give " + own_folder + " to " + login));
        }
    }
    if (initgroups(login.c_str(), user->gid) != 0 || setgid(user->gid) != 0 || setuid(user->uid) != 0) {
        return fail(system_error("cannot become " + login));
    }
    return {};
}

}  // namespace sjoule
