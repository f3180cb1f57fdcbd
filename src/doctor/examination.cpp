
#include <fmt/core.h>
#include <unistd.h>

#include <future>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "core/system/identity.hpp"
#include "doctor/checks.hpp"
#include "link/protocol/signer.hpp"
#include "measure/node/hardware.hpp"
#include "slurm/commands/invoke.hpp"
#include "slurm/conf/conf_text.hpp"

namespace sjoule {
namespace {

class Examination {
public:
    Examination(const Settings& settings, const AskHealth& ask) : settings_{settings}, ask_{ask} {}

    // Slurm has answered, and does not have this host among its nodes.
    [[nodiscard]] bool runs_no_jobs() const { return is_node_ == false; }

    // Slurm numbers a job's cores, and the ledger takes them for a share of those that it knows.
    [[nodiscard]] Findings compare_cores(int found) const {
        if (slurm_cores_.value_or(found) == found) return {};
        return {Finding::problem(
            "cores",
            fmt::format("Slurm counts {} cores here and sjoule {}, so jobs' shares are wrong", *slurm_cores_, found),
            fmt::format("Set agent.cores = {}, and restart sjouled.", *slurm_cores_))};
    }

    Findings run() {
        const auto version = slurm({"scontrol", "--version"});
        const bool has_hub = !settings_.hub.address.host.empty();
        if (version) {
            examine_slurm(std::string{trim(version->substr(version->rfind(' ') + 1))});
        } else if (!settings_.slurm.bin_dir.empty()) {
            add(Finding::problem("Slurm", version.error().message,
                                 "Set slurm.bin_dir to the folder that holds scontrol."));
        } else {
            add(Finding::note("Slurm", version.error().message + ". If Slurm is here, set slurm.bin_dir"));
        }
        if ((version || has_hub) && examine_munge()) examine_hub();
        examine_agent();
        return std::move(findings_);
    }

private:
    void add(Finding finding) { findings_.push_back(std::move(finding)); }
    void add(const Findings& more) { findings_.insert(findings_.end(), more.begin(), more.end()); }

    [[nodiscard]] Result<std::string> slurm(std::vector<std::string> arguments) const {
        return invoke_slurm(settings_.slurm, std::move(arguments), 20s);
    }

    void examine_slurm(const std::string& version) {
        const auto text = slurm({"scontrol", "show", "config"});
        const SlurmConfig config{text.value_or("")};
        std::string plugstack = config["PlugStackConfig"];
        if (!plugstack.starts_with('/')) {
            const std::string slurm_conf = environment("SLURM_CONF").value_or(config["SLURM_CONF"]);
            plugstack = find_conf(plugstack.empty() ? "plugstack.conf" : plugstack, slurm_conf);
            if (plugstack.empty()) plugstack = "plugstack.conf, beside slurm.conf,";
        }
        add(check_plugin({plugstack, config["PluginDir"], version, settings_.agent.run_dir}));
        if (!text) {
            add(Finding::problem("Slurm", text.error().message,
                                 "Start slurmctld, so that its settings can be checked."));
            return;
        }
        add(check_slurm_settings(config, exists("/sys/fs/cgroup/cgroup.controllers")));
        if (!settings_.hub.address.host.empty()) examine_rights(config);
        if (const auto listed = slurm({"sinfo", "-ahN", "--format=%X %Y", "--nodes=" + settings_.agent.node})) {
            const auto counts = words(std::string_view{*listed}.substr(0, listed->find('\n')));
            is_node_ = counts.size() == 2;
            const auto count = [&](std::size_t field) { return parse_integer<int>(counts[field]).value_or(0); };
            if (*is_node_ && count(0) * count(1) > 0) slurm_cores_ = count(0) * count(1);
        }
        const std::string& gres_conf = settings_.slurm.gres_conf;
        if (is_node_ != true || gres_conf.empty()) return;
        if (const auto read = read_conf(gres_conf); !read) {
            add(Finding::problem("GPUs", read.error().message, "Correct slurm.gres_conf, or remove it."));
        }
    }

    // A system login's number may be another login's on another host, and that one must not be given rights.
    [[nodiscard]] Text hub_login() const {
        const std::string& user = settings_.hub.user;
        const std::string& host = settings_.hub.address.host;
        const std::string login = login_of_user(user);
        const bool is_hubs_host = host == "localhost" || host.substr(0, host.find('.')) == short_hostname();
        const bool is_number = parse_integer<std::uint32_t>(user).has_value();
        return !is_number || is_hubs_host || login == HubSettings{}.user ? Text{login} : Text{};
    }

    void examine_rights(const SlurmConfig& controller) {
        const Text login = hub_login();
        HubLogin hub{login.value_or("uid " + settings_.hub.user), std::nullopt};
        const bool has_accounting = controller.lists("AccountingStorageType", "accounting_storage/slurmdbd");
        const SlurmConfig accounting{has_accounting ? slurm({"sacctmgr", "show", "config"}).value_or("") : ""};
        if (login) {
            const auto level = slurm({"sacctmgr", "-nP", "show", "user", "name=" + *login, "format=adminlevel"});
            // PrivateData may hide the login from anyone but root.
            if (level && (geteuid() == 0 || !level->empty())) hub.admin_level = trim(*level);
        }
        add(check_hub_rights(controller, accounting, hub));
        if (!settings_.carbon.provider.empty()) add(check_carbon_delay(controller, hub));
    }

    bool examine_munge() {
        const Signer signer{settings_.munge_socket};
        const auto uid = signer.sign("doctor", "").and_then([&](const std::string& credential) {
            return signer.verify(credential, "doctor", "");
        });
        add(uid ? Finding::ok("MUNGE", "munged answers")
                : Finding::problem("MUNGE", uid.error().message, "Start munged, or set munge.socket."));
        return uid.has_value();
    }

    void examine_hub() {
        const HubAddress& hub = settings_.hub.address;
        if (hub.host.empty()) {
            add(Finding::problem("hub", "hub.host is not set, so reports cover one node and are kept for an hour",
                                 "Put the hub's host under [hub] in /etc/sjoule/sjoule.toml."));
            return;
        }
        const auto health = ask_.of_hub();
        if (!health) {
            add(Finding::problem(
                "hub", health.error().message,
                "Start sjoule-hub there, and check that hub.http_port is open and that both hosts have "
                "the same MUNGE key and time."));
            return;
        }
        add(Finding::ok("hub", fmt::format("{}:{} answers", hub.host, hub.http_port)));
        add(*health);
    }

    void examine_agent() {
        const auto health = ask_.of_agent();
        if (health && is_node_ == false) {
            add(Finding::problem("agent", "Slurm has no node called " + settings_.agent.node,
                                 "Set agent.node to this node's name in slurm.conf, and restart sjouled."));
        }
        if (health) {
            add(*health);
        } else if (is_node_ == true) {
            add(Finding::problem("agent",
                                 "sjouled does not answer, so jobs here are not measured: " + health.error().message,
                                 "Run: systemctl restart sjouled"));
        } else {
            add(Finding::note("agent", "none runs here, and none is needed unless this is a compute node"));
        }
    }

    const Settings& settings_;
    const AskHealth& ask_;
    Findings findings_;
    std::optional<bool> is_node_;
    std::optional<int> slurm_cores_;
};

}  // namespace

Findings examine_installation(const Settings& settings, const AskHealth& ask) {
    Examination examination{settings, ask};
    auto services = std::async(std::launch::async, [&] { return examination.run(); });
    const Hardware hardware = find_node_hardware(settings);
    Findings findings = check_meters(hardware.found, geteuid() == 0);
    const Findings others = services.get();
    for (Finding& meter : findings) {
        // The settings of a cluster's BMCs need not suit its login hosts.
        if (examination.runs_no_jobs() && meter.verdict == Verdict::problem) meter.verdict = Verdict::note;
    }
    findings.insert(findings.end(), others.begin(), others.end());
    for (Finding& cores : examination.compare_cores(hardware.topology.cores())) findings.push_back(std::move(cores));
    return findings;
}

}  // namespace sjoule
