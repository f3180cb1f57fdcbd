#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "hub/api.hpp"
#include "hub/slurm_watch.hpp"
#include "model/text.hpp"
#include "settings/daemon_flags.hpp"
#include "system/file.hpp"
#include "system/guarded_main.hpp"
#include "system/identity.hpp"
#include "wire/http_server.hpp"

namespace sjoule {
namespace {

constexpr std::size_t munge_workers = 4;

// Agents accept only that user's frames, so a hub run as anyone else could serve none of them.
Result<> run_as_hub_user(const HubSettings& hub) {
    const auto number = parse_integer<std::uint32_t>(hub.user);
    const std::string login = number ? login_of(*number).value_or(hub.user) : hub.user;
    const auto uid = number ? number : uid_of(login);
    if (uid == 0) return fail("hub.user is root, and the hub must not be. Make a login: useradd --system sjoule");
    if (geteuid() == 0) return become(login, parent_of(hub.store));
    if (uid != geteuid()) return fail("it must be started as hub.user (" + hub.user + "), or by root");
    return make_folders(parent_of(hub.store), 0700);
}

Result<> serve(const Settings& settings) {
    const HubSettings& hub = settings.hub;
    raise_open_file_limit();
    std::signal(SIGPIPE, SIG_IGN);
    umask(0077);
    if (auto changed = run_as_hub_user(hub); !changed) return changed;
    const auto lock = lock_file(hub.store + ".lock");
    if (!lock) return fail(lock.error());
    auto store = Store::open_to_write(hub.store, settings.slurm.cluster);
    if (!store) return fail(store.error());

    EventLoop loop{munge_workers};
    Writer writer{std::move(*store)};
    const SlurmWatch slurm{settings.slurm, writer};
    Agents agents{loop, Signer{settings.munge_socket}, writer};
    Api api{settings, agents, [&](const std::string& login) { return slurm.accounts_coordinated_by(login); },
            [&] { return slurm.health(); }};
    HttpServer http{
        [&](const HttpRequest& request, const std::string& credential) { return api.handle(request, credential); }};

    const auto listening =
        loop.listen_tcp(hub.listen, hub.agent_port, [&](const auto& stream) { agents.accept(stream); })
            .and_then([&](int) { return http.listen(hub.listen, hub.address.http_port); });
    if (!listening) return fail(listening.error());
    log_line(fmt::format("listening on {}: port {} for agents, {} for HTTP", hub.listen, hub.agent_port, *listening));
    loop.on_termination([&] { loop.stop(); });
    loop.run();
    return {};
}

}  // namespace
}  // namespace sjoule

int main(int argc, char** argv) {
    return sjoule::guarded_main([&] {
        return sjoule::run_daemon(argc, argv, "sjoule-hub", "Keeps a cluster's jobs and answers for them.",
                                  sjoule::serve);
    });
}
