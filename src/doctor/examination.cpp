#include <fmt/core.h>
#include <unistd.h>

#include <future>
#include <numeric>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "core/system/identity.hpp"
#include "doctor/capture.hpp"
#include "doctor/checks.hpp"
#include "health/node_finding.hpp"
#include "link/protocol/signer.hpp"
#include "measure/node/hardware.hpp"
#include "measure/node/slurm_files.hpp"
#include "slurm/commands/invoke.hpp"
#include "slurm/conf/conf_text.hpp"

namespace sjoule {
namespace {

// A site may run `sjoule doctor` as a node's health check, so the faults of other nodes are no problem there.
Findings only_of_node(Findings hubs_lines, const std::string& node) {
    const auto is_of_another = [&](const Finding& line) {
        return named<NodeFault>(node_fault_names, line.check) && !line.detail.starts_with(node + ":");
    };
    if (std::erase_if(hubs_lines, is_of_another) > 0)
        hubs_lines.push_back(Finding::note("node health", "other nodes have findings, which sjoule nodes lists"));
    return hubs_lines;
}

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
        const auto agent_health = ask_.of_agent();
        if (version) {
            examine_slurm(std::string{trim(version->substr(version->rfind(' ') + 1))});
        } else if (!settings_.slurm.bin_dir.empty() || agent_health) {
            add(Finding::problem("Slurm",
                                 version.error().message + ". So the plugin and Slurm's settings are unchecked",
                                 "Set slurm.bin_dir to the folder that holds scontrol."));
        } else {
            add(Finding::note("Slurm", version.error().message + ". If Slurm is here, set slurm.bin_dir"));
        }
        if ((version || has_hub) && examine_munge()) examine_hub(agent_health.has_value());
        examine_agent(agent_health);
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
        const std::string slurm_conf = environment("SLURM_CONF").value_or(config["SLURM_CONF"]);
        add(check_slurm_release(version));
        std::string plugstack = config["PlugStackConfig"];
        if (!plugstack.starts_with('/')) {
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
        uses_munge_ = config["AuthType"] != "auth/slurm";
        if (is_node_ == true) examine_cgroup_conf(config, slurm_conf);
        const std::string& gres_conf = settings_.slurm.gres_conf;
        if (is_node_ != true || gres_conf.empty()) return;
        if (const auto read = read_conf(gres_conf); !read) {
            add(Finding::problem("GPUs", read.error().message, "Correct slurm.gres_conf, or remove it."));
        }
    }

    void examine_cgroup_conf(const SlurmConfig& config, const std::string& slurm_conf) {
        const std::string path = find_conf("cgroup.conf", slurm_conf);
        if (const auto text = path.empty() ? Result<std::string>{} : read_conf(path)) {
            add(check_cgroup_conf(*text, config, config.lists("GresTypes", "gpu")));
        } else {
            add(Finding::note("cgroup.conf", text.error().message));
        }
    }

    // Only an admin is told of the agents.
    void examine_nodes() {
        const auto connected = ask_.connected_nodes();
        if (!connected) return;
        if (const auto states = slurm({"sinfo", "-ahN", "--local", fmt::format("--Format={}", sinfo_states_format)}))
            add(check_agents(*states, *connected));
    }

    [[nodiscard]] bool is_hubs_host() const {
        const std::string& host = settings_.hub.address.host;
        return host == "localhost" || host.substr(0, host.find('.')) == short_hostname();
    }

    // A system login's number may be another login's on another host, and that one must not be given rights.
    [[nodiscard]] Text hub_login() const {
        const std::string& user = settings_.hub.user;
        const std::string login = login_of_user(user);
        const bool is_number = parse_integer<std::uint32_t>(user).has_value();
        return !is_number || is_hubs_host() || login == HubSettings{}.user ? Text{login} : Text{};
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
        add(check_mail_rights(controller, settings_.hub.admins, is_hubs_host()));
        if (!settings_.carbon.provider.empty()) add(check_carbon_delay(controller, hub));
    }

    bool examine_munge() {
        const Signer signer{settings_.munge_socket};
        const auto uid = signer.sign("doctor", "").and_then([&](const std::string& credential) {
            return signer.verify(credential, "doctor", "");
        });
        add(uid ? Finding::ok("MUNGE", "munged answers")
                : Finding::problem(
                      "MUNGE", uid.error().message,
                      uses_munge_ ? "Start munged, or set munge.socket."
                                  : "Slurm uses auth/slurm here, and sjoule still needs MUNGE. Run munged for sjoule "
                                    "alone, with one key on all hosts, as installing.md in its documentation says."));
        return uid.has_value();
    }

    void examine_hub(bool has_agent) {
        const HubAddress& hub = settings_.hub.address;
        if (hub.host.empty()) {
            add(Finding::problem("hub", "hub.host is not set, so reports cover one node and are kept for an hour",
                                 "Put the hub's host under [hub] in /etc/sjoule/sjoule.toml."));
            return;
        }
        const auto health = ask_.of_hub();
        if (!health) {
            const bool has_answered = health.error().message.find("did not answer") == std::string::npos;
            add(Finding::problem("hub", health.error().message,
                                 has_answered ? "Check that hub.user has the same uid on both hosts, and that they "
                                                "have the same MUNGE key, time and sjoule."
                                              : "Start sjoule-hub there, and check that hub.http_port is open."));
            return;
        }
        add(Finding::ok("hub", fmt::format("{}:{} answers", hub.host, hub.http_port)));
        add(has_agent && !is_hubs_host() ? only_of_node(*health, settings_.agent.node) : *health);
        examine_nodes();
    }

    void examine_agent(const Result<Findings>& health) {
        if (health && is_node_ == false) {
            add(Finding::problem("agent", "Slurm has no node called " + settings_.agent.node,
                                 "Set agent.node to this node's name in slurm.conf, and restart sjouled."));
        }
        if (health) {
            // The hub may have told of this node's faults already.
            for (const Finding& finding : *health) {
                if (std::ranges::none_of(findings_, std::bind_front(is_same_node_fault, finding))) add(finding);
            }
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
    bool uses_munge_ = true;
};

Findings examine_saving(const Settings& settings, const Hardware& hardware, bool runs_jobs) {
    SavingNode node{local_control_paths(settings), {hardware.found.gpus, {}}, {}, !settings.save.dry_run, ""};
    node.devices.sockets.resize(hardware.topology.cores_by_socket.size());
    std::iota(node.devices.sockets.begin(), node.devices.sockets.end(), 0U);
    if (settings.save.enabled && runs_jobs) node.controls = settings.save.controls;
    node.agent_proc = proc_folder_of_agent(settings.agent.run_dir);
    return check_saving(node);
}

}  // namespace

Examined examine_installation(const Settings& site_settings, const AskHealth& ask, bool makes_capture) {
    const Settings settings = with_slurms_node_name(site_settings);
    Examination examination{settings, ask};
    auto services = std::async(std::launch::async, [&] { return examination.run(); });
    std::optional<Capture> capture;
    if (makes_capture) capture.emplace(settings);
    const Hardware hardware = find_node_hardware(settings, {}, capture ? capture->transcript() : nullptr);
    Findings findings = check_meters(hardware.found, geteuid() == 0, capture ? &*capture : nullptr);
    const Findings others = services.get();
    for (Finding& meter : findings) {
        // The settings of a cluster's BMCs need not suit its login hosts.
        if (examination.runs_no_jobs() && meter.verdict == Verdict::problem) meter.verdict = Verdict::note;
    }
    findings.insert(findings.end(), others.begin(), others.end());
    for (Finding& cores : examination.compare_cores(hardware.topology.cores())) findings.push_back(std::move(cores));
    std::ranges::move(examine_saving(settings, hardware, !examination.runs_no_jobs()), std::back_inserter(findings));
    return {std::move(findings), capture ? capture->json(hardware.topology) : ""};
}

}  // namespace sjoule
