#include <fmt/core.h>
#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "api/http/http_server.hpp"
#include "api/server/portal.hpp"
#include "carbon/sources/price_reader.hpp"
#include "carbon/worker/shift_worker.hpp"
#include "core/system/file.hpp"
#include "core/system/guarded_main.hpp"
#include "core/system/local_zone.hpp"
#include "core/system/log.hpp"
#include "output/mail/budget_worker.hpp"
#include "output/mail/weekly_advice.hpp"
#include "policy/worker/notifications.hpp"
#include "policy/worker/policy_worker.hpp"
#include "saving/worker/permit_worker.hpp"
#include "settings/budget_settings.hpp"
#include "settings/carbon_keys.hpp"
#include "settings/daemon_flags.hpp"
#include "settings/policy_settings.hpp"
#include "slurm/commands/client.hpp"
#include "store/upkeep/day_totals_worker.hpp"
#include "store/upkeep/energy_write_worker.hpp"
#include "store/upkeep/history_worker.hpp"
#include "store/upkeep/power_worker.hpp"
#include "store/upkeep/queue_worker.hpp"
#include "store/upkeep/retention_worker.hpp"
#include "store/upkeep/store_commands.hpp"

namespace sjoule {
namespace {

constexpr std::size_t munge_workers = 4;

struct Secrets {
    Secret metrics_token;
    Secret proxy;
    std::string carbon_token;
};

// Each file may be root's or hub.user's, so one that root cannot use is tried again as hub.user.
Result<Secrets> read_secrets_and_leave_root(const Settings& settings, const std::string& own_folder) {
    auto token = Secret::from_file(settings.metrics.token_file);
    auto proxy = Secret::from_file(settings.portal.proxy_secret_file);
    auto carbon = read_carbon_token(settings.carbon);
    if (const auto changed = run_as_hub_user(settings.hub, own_folder); !changed) return fail(changed.error());
    if (!token) token = Secret::from_file(settings.metrics.token_file);
    if (!token) return fail(token.error());
    if (!proxy) proxy = Secret::from_file(settings.portal.proxy_secret_file);
    if (!proxy) return fail(proxy.error());
    if (!carbon) carbon = read_carbon_token(settings.carbon);
    if (!carbon) return fail(carbon.error());
    return Secrets{*token, *proxy, *carbon};
}

Result<> check_together(const Settings& settings) {
    if (settings.retention.drop_after < settings.retention.thin_after)
        return fail("retention.drop_after must be at least retention.thin_after, which is 30d unless it is set.");
    return check_portal(settings.portal).and_then([&] { return check_carbon(settings.carbon); });
}

Result<> check(const Settings& settings) {
    if (auto checked = check_together(settings); !checked) return checked;
    if (geteuid() == 0) {
        // Only a warning, since settings are often checked on another host than the hub's.
        if (const auto secrets = read_secrets_and_leave_root(settings, ""); !secrets)
            log_line("warning: a hub that was started here would stop, since " + secrets.error().message);
    }
    if (auto read = PriceReader{settings}.refresh(); !read) return read;
    if (const auto budgets = load_budgets(settings); !budgets) return fail(budgets.error());
    return load_policy(settings.slurm.cluster).map([](const Policy&) {});
}

PolicyServices policy_services(QueryService& queries, Agents& agents) {
    return {.partitions = [&queries] { return queries.site().partitions; },
            .read_store = [&queries](const auto& work) { return queries.read(work); },
            .ask_nodes = [&agents](const auto& raw_ids,
                                   Duration timeout) { return agents.ask_about(raw_ids, Viewer::root(), timeout); },
            .send_email = send_email,
            .call_webhook = call_webhook};
}

BudgetServices budget_services(const Settings& settings, const ActivePolicy& rules, QueryService& queries) {
    return {.load = [&settings] { return load_budgets(settings); },
            .mail = [&rules] { return rules.policy().mail; },
            .scan =
                [&queries](const auto& read) {
                    return queries.scan(read).map_error([](const HttpError& error) { return Error{error.message}; });
                },
            .send_email = send_email};
}

Settings with_prices_of(const PriceReader& reader, Settings settings) {
    if (settings.site.tariff)
        settings.site.tariff = std::make_shared<const Tariff>([&reader] { return reader.prices(); });
    return settings;
}

// A replay frees some MiB after each node and takes them again, and so does an export after each page. By default,
// glibc would return them to the kernel each time, and a fifth of the work would be page faults.
void keep_freed_memory() {
    mallopt(M_MMAP_THRESHOLD, 16 * bytes_per_mib);
    mallopt(M_TRIM_THRESHOLD, 32 * bytes_per_mib);
}

Result<> serve(const Settings& as_read) {
    keep_freed_memory();
    PriceReader prices{as_read};
    const Settings settings = with_prices_of(prices, as_read);
    const HubSettings& hub = settings.hub;
    raise_open_file_limit();
    std::signal(SIGPIPE, SIG_IGN);
    umask(0077);
    if (auto checked = check_together(settings); !checked) return checked;
    const auto secrets = read_secrets_and_leave_root(settings, parent_of(hub.store));
    if (!secrets) return fail(secrets.error());
    // As hub.user, who must be able to read it again later.
    const auto load = [&] { return load_policy(settings.slurm.cluster); };
    auto policy = load();
    if (!policy) return fail(policy.error());
    const auto first_budgets = load_budgets(settings);
    if (!first_budgets) return fail(first_budgets.error());
    const auto zone = site_time_zone(settings.time_zone);
    if (!zone) return fail(zone.error());
    ActiveBudgets budgets{*first_budgets, *zone};
    const auto lock = lock_file(hub.store + ".lock");
    if (!lock) return fail(lock.error());
    // An erasure has SQLite copy the whole store, for which /var/tmp may be too small. No thread has started yet.
    setenv("SQLITE_TMPDIR", parent_of(hub.store).c_str(), 1);
    auto store = Store::open_to_write(hub.store, settings.slurm.cluster);
    if (!store) return fail(store.error());

    // A bad file of prices must not stop the hub from keeping the nodes' readings.
    std::optional<Periodic> price_thread;
    if (settings.site.tariff) {
        prices.refresh_and_log();
        price_thread.emplace(settings.slurm.refresh, [&](unsigned) { prices.refresh_and_log(); });
    }

    // glibc keeps what a thread has freed for that thread. On a full machine, that added up to hundreds of MB.
    const Periodic trimming{10s, [](unsigned) { malloc_trim(0); }};
    EventLoop loop{munge_workers};
    WriteQueue writer{std::move(*store)};
    const Clock clock;
    GridWorker grid{settings, writer, clock, [&](const GridQuestion& question, const std::atomic<bool>& abandon) {
                        return ask_service(settings.carbon, secrets->carbon_token, question, abandon);
                    }};
    std::optional<WorkerThread> grid_thread;
    if (!settings.carbon.provider.empty()) grid_thread.emplace(grid);
    ShiftWorker shifts{settings, grid, writer, clock};
    Agents agents{loop, Signer{settings.munge_socket}, writer, 0,
                  HealthTiming::of(settings.health.window, settings.sampling.interval, settings.sampling.batch)};
    PermitWorker permits{
        settings, writer, clock, {[&] { return agents.offers(2s); }, std::bind_front(&Agents::send_permits, &agents)}};
    // Each worker has its own client, since stopping a worker abandons the client's calls.
    SlurmClient watch_client{settings.slurm};
    QueueWorker slurm{settings.slurm, writer, watch_client, clock, [&](const Queue& queue, Slurm& client) {
                          shifts.serve(queue, client);
                          permits.serve(queue, client);
                      }};
    const WorkerThread watch_thread{slurm};
    SlurmClient history_client{settings.slurm};
    HistoryWorker history{settings, writer, history_client, clock};
    const WorkerThread history_thread{history};
    SlurmClient energy_client{settings.slurm};
    EnergyWriteWorker energy_writes{settings, writer, energy_client, clock, local_time_zone()};
    const WorkerThread energy_thread{energy_writes};
    SlurmClient power_client{settings.slurm};
    PowerWorker power{
        settings.slurm, writer, power_client, clock, {local_slurm_conf, [&] { return history.site().partitions; }}};
    const WorkerThread power_thread{power};
    const RetentionWorker retention{settings, writer};
    DayTotalsWorker day_totals{settings, writer, clock};
    const WorkerThread day_totals_thread{day_totals};
    ActivePolicy rules{std::move(*policy), load};
    const auto health = [&] {
        Findings findings = slurm.health();
        for (const Findings& more :
             {rules.health(), energy_writes.health(), grid.health(), prices.health(wall_now()), budgets.state()->health,
              shifts.health(), permits.health(history.site().partitions)})
            findings.insert(findings.end(), more.begin(), more.end());
        return findings;
    };
    QueryService queries{
        settings,
        agents,
        writer,
        {[&](const std::string& login) { return slurm.accounts_coordinated_by(login); }, health,
         [&] { return history.site(); }, [&] { return SlurmClient{settings.slurm}.queue(1min); }, &budgets}};
    PolicyApi policy_api{settings, rules, queries, writer};
    SignIns sign_ins{settings.portal};
    Metrics metrics{settings, queries, agents, rules};
    Api api{settings, queries, writer, policy_api, sign_ins, metrics, secrets->metrics_token};
    Portal portal{settings, queries, api, sign_ins, secrets->proxy};
    HttpServer http{[&](const HttpRequest& request) { return api.handle(request); }};
    HttpServer browsers{[&](const HttpRequest& request) { return portal.handle(request); }};

    const auto listening =
        loop.listen_tcp(hub.listen, hub.agent_port, [&](const auto& stream) { agents.accept(stream); })
            .and_then([&](int) { return http.listen(hub.listen, hub.address.http_port); });
    if (!listening) return fail(listening.error());
    if (settings.portal.enabled) {
        const auto open = browsers.listen(settings.portal.listen, settings.portal.port);
        if (!open) return fail(open.error().message + ". Check portal.listen and portal.port.");
        log_line("the portal is at " + portal_address(settings.portal));
    }
    log_line(fmt::format("listening on {}: port {} for agents, {} for HTTP", hub.listen, hub.agent_port, *listening));
    SlurmClient policy_client{settings.slurm};
    PolicyWorker policy_worker{settings, rules, writer, policy_client, clock, policy_services(queries, agents)};
    const WorkerThread policy_thread{policy_worker};
    const WeeklyAdvice advice{settings, rules, queries, writer};
    SlurmClient budget_client{settings.slurm};
    BudgetWorker budget_worker{settings.slurm, budgets, writer,
                               budget_client,  clock,   budget_services(settings, rules, queries)};
    const WorkerThread budget_thread{budget_worker};
    loop.on_termination([&] { loop.stop(); });
    loop.run();
    policy_api.stop();
    queries.eraser().stop();
    return {};
}

}  // namespace
}  // namespace sjoule

int main(int argc, char** argv) {
    return sjoule::guarded_main([&] {
        return sjoule::run_daemon(
            argc, argv, "sjoule-hub", "Keeps a cluster's jobs and answers for them.", sjoule::serve, sjoule::check,
            {{"backup", "Copy the store to FILE, while the hub runs or not", sjoule::back_up},
             {"restore", "Put the backup FILE in the store's place, with the hub stopped", sjoule::restore}});
    });
}
