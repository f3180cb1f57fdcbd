#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/partition.hpp"
#include "core/model/price_entry.hpp"
#include "core/model/result.hpp"
#include "core/model/saving.hpp"
#include "core/model/site.hpp"
#include "core/model/units.hpp"
#include "jobs/advice/advice_settings.hpp"
#include "settings/default_paths.hpp"

// Every setting and its default. docs/settings.md says what each means.
namespace sjoule {

struct HubAddress {
    std::string host;
    int http_port = 6841;
};

// The hub of another cluster.
struct ClusterHub {
    HubAddress address;
    std::string user;  // Empty if it is the same as hub.user.
};

struct HubSettings {
    HubAddress address;
    int agent_port = 6840;
    std::string listen = "0.0.0.0";
    std::string user = "sjoule";
    std::vector<std::string> admins;
    std::vector<std::string> readers;
    std::string store = "/var/lib/sjoule/hub/sjoule.db";
};

struct RetentionSettings {
    std::chrono::seconds thin_after = std::chrono::days{30};
    std::chrono::seconds thinned_interval = 5min;
    std::chrono::seconds drop_after = std::chrono::days{400};
};

struct PortalSettings {
    bool enabled = true;
    std::string listen = "127.0.0.1";
    int port = 6842;
    std::string url;
    std::chrono::seconds link_lifetime = 5min;
    std::chrono::seconds session_lifetime = 12h;
    std::string proxy_secret_file;
    std::string user_header = "X-Remote-User";
};

struct MetricsSettings {
    std::string token_file;
    bool per_job = false;
};

struct AgentSettings {
    std::string node;
    bool is_node_set = false;  // By a settings file. If not, it is the host's name.
    int cores = 0;
    std::string run_dir = default_run_dir;
    std::string spool = "/var/lib/sjoule/spool";
    int spool_mib = 64;
};

struct SamplingSettings {
    std::chrono::seconds interval = 10s;
    std::chrono::seconds batch = 60s;
    bool sm_activity = true;
};

struct FilesSettings {
    bool enabled = true;
    std::vector<std::string> shared;
    std::vector<std::string> local;
};

struct SlurmSettings {
    std::string cluster;
    std::chrono::seconds refresh = 30s;
    std::string bin_dir;
    std::string gres_conf;
};

struct PowerSettings {
    std::optional<double> cpu_idle_watts;
    std::optional<double> cpu_peak_watts;
    std::optional<double> dram_idle_watts;
    std::optional<double> gpu_idle_watts;
    std::optional<double> gpu_peak_watts;
    std::optional<double> node_idle_watts;
    std::chrono::seconds learning_window = 60s;
};

struct IpmiSettings {
    bool enabled = true;
    std::string host;
    std::string user;
    std::string password_file;
    std::string privilege = "user";
    int cipher_suite = 3;
    std::string sensor;
    bool ignore_inactive = false;
    std::chrono::seconds interval = 2s;
};

struct RedfishSettings {
    std::string url;
    std::string user;
    std::string password_file;
    std::string ca_file;
    std::string pinned_key;
    std::string chassis;
    std::chrono::seconds interval = 5s;
};

struct CarbonSettings {
    std::string provider;
    std::string region;
    std::string file;
    std::optional<double> intensity;
    std::string emissions = "lifecycle";
    std::string token_file;
    std::string url;
    std::chrono::seconds refresh = 30min;
    std::chrono::seconds timeout = 20s;
    double min_saving = 0.02;
    double fill = 1;
};

// Prices that vary by time. They are used through SiteSettings::tariff.
struct PriceSettings {
    std::vector<PriceEntry> entries;
    std::string file;
    std::string region;
};

// Slowdowns are shares: 0.05 is 5%.
struct SaveSettings {
    bool enabled = false;
    bool dry_run = false;
    double max_slowdown = 0.1;
    std::map<std::string, double> by_partition;
    std::map<std::string, double> by_qos;
    // The best comes first.
    std::vector<ControlKind> controls{ControlKind::gpu_clock, ControlKind::gpu_power_limit, ControlKind::cpu_clock,
                                      ControlKind::package_power_limit};
    std::vector<std::string> ceiling_models;
    std::chrono::seconds interval = 60s;
    double trial_share = 0;
};

struct HealthSettings {
    std::chrono::seconds window = 30min;
};

struct Settings {
    HubSettings hub;
    RetentionSettings retention;
    PortalSettings portal;
    MetricsSettings metrics;
    AgentSettings agent;
    SamplingSettings sampling;
    FilesSettings files;
    SlurmSettings slurm;
    PowerSettings power;
    IpmiSettings ipmi;
    RedfishSettings redfish;
    SiteSettings site;
    PriceSettings prices;
    std::string time_zone;  // Of the dates and hours of prices and budgets. Empty is this host's.
    AccountingSettings accounting;
    Partitions partitions;
    AdviceSettings advice;
    CarbonSettings carbon;
    SaveSettings save;
    HealthSettings health;
    std::string munge_socket;
    std::map<std::string, ClusterHub> clusters;
};

// Lays one file's text over `settings`. An error reads "FILE:LINE: KEY: what is wrong".
Result<> apply_settings(Settings& settings, std::string_view toml, const std::string& file);

// $SJOULE_CONFIG or /etc/sjoule/sjoule.toml, then FILE.d/*.toml. Only the default file may be absent.
Result<Settings> load_site_settings();

// The site's, with the user's own laid over them.
Result<Settings> load_user_settings();

}  // namespace sjoule
