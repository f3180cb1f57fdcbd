#include <fmt/format.h>

#include <algorithm>

#include "api/client/site_reports.hpp"
#include "api/json/site_json.hpp"
#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/local_zone.hpp"
#include "output/html/site_html.hpp"
#include "output/text/site_text.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

struct SiteCall {
    OutputChoice output{"", ""};
    DumpChoice dump;
    std::string since;
    std::string until;
    std::optional<double> price_per_kwh;
    std::string currency;
    std::optional<double> pue;
    std::optional<std::int64_t> nodes;
};

// `asked` is as -M gives it: a name, several with commas, or "all".
Result<std::vector<std::string>> clusters_asked_for(const std::string& asked, const SiteCall& call) {
    std::vector<std::string> names;
    for (const std::string_view name : split(asked, ',')) {
        if (!trim(name).empty()) add_once(names, std::string{trim(name)});
    }
    if (names.empty() || (asked == "all" && !call.dump.file.empty())) return std::vector<std::string>{""};
    if (asked == "all") {
        const auto settings = load_user_settings();
        if (!settings) return fail(settings.error());
        names.clear();
        if (!settings->hub.address.host.empty()) names.push_back(settings->slurm.cluster);
        for (const auto& [name, hub] : settings->clusters) add_once(names, name);
        if (names.empty()) return fail("-M all adds up the hubs under [hub] and [clusters.NAME], and none is set.");
    }
    if (names.size() > 1 && call.dump.file == "-")
        return fail("standard input can be read only once. Give the dump as a file, or leave out -M.");
    if (names.size() > 1 && call.nodes) return fail("--nodes is the size of one cluster. Name only that one with -M.");
    return names;
}

std::string site_format(const OutputChoice& output) {
    if (!output.format.empty()) return output.format;
    if (output.file.ends_with(".html")) return "html";
    return output.file.ends_with(".json") ? "json" : "text";
}

Result<> write_site(const SiteReport& report, const std::string& format, const Output& output) {
    if (format == "json") return output.write_text(render_json(report));
    const TimeZone zone = local_time_zone();
    return output.write_text(format == "html" ? render_site_html(report, zone)
                                              : render_site(report, zone, output.style()));
}

// Reads the clusters' reports one by one. A sum that lacked a cluster would be wrong, so one failure ends it.
class SiteGathering {
public:
    SiteGathering(const SiteCall& call, SiteQuery query, bool are_several)
        : call_{call}, query_{std::move(query)}, are_several_{are_several} {}

    int add(const std::string& cluster) {
        DumpChoice dump = call_.dump;
        return with_settings(cluster, &dump, [&](const Settings& settings) {
            const HubAddress& hub = settings.hub.address;
            const bool asks_hub = dump.file.empty() && !hub.host.empty();
            if (asks_hub && !hubs_.emplace(hub.host, hub.http_port).second) return 0;
            auto report = get_site_report(dump, query_, settings);
            if (!report) {
                const std::string where = are_several_ && !cluster.empty() ? "cluster " + cluster + ": " : "";
                return report_failure({where + report.error().message});
            }
            if (!call_.currency.empty()) report->currency = report->clusters.front().currency = call_.currency;
            Text& name = report->clusters.front().cluster;
            if (asks_hub && name && !hubs_clusters_.insert(*name).second) {
                return report_failure(
                    {fmt::format("two of the hubs say that their cluster is {}. If they are one hub, name it only once "
                                 "with -M. Otherwise give each its own slurm.cluster.",
                                 printable(*name))});
            }
            if (!cluster.empty()) name = cluster;
            if (!name && are_several_) name = hub.host;
            reports_.push_back(std::move(*report));
            return 0;
        });
    }

    [[nodiscard]] SiteReport sum() const { return reports_.size() == 1 ? reports_.front() : add_clusters(reports_); }

private:
    const SiteCall& call_;
    SiteQuery query_;
    bool are_several_;
    std::set<std::pair<std::string, int>> hubs_;
    std::set<std::string> hubs_clusters_;
    std::vector<SiteReport> reports_;
};

int run_site(const SiteCall& call, const std::string& asked_clusters) {
    const TimeZone zone = local_time_zone();
    const auto period = parse_period(call.since, call.until, zone, wall_now());
    if (!period) return report_failure(period.error(), exit_wrong_call);
    if (!call.currency.empty() && !call.price_per_kwh)
        return report_failure({"--currency converts nothing. Give it only with --price."}, exit_wrong_call);
    const auto clusters = clusters_asked_for(asked_clusters, call);
    if (!clusters) return report_failure(clusters.error(), exit_wrong_call);
    const auto output = Output::open(call.output);
    if (!output) return report_failure(output.error());
    SiteGathering gathering{call, {*period, zone, call.price_per_kwh, call.pue, {}, call.nodes}, clusters->size() > 1};
    for (const std::string& cluster : *clusters) {
        if (const int status = gathering.add(cluster); status != 0) return status;
    }
    return exit_status(write_site(gathering.sum(), site_format(call.output), *output));
}

}  // namespace

Action site_command(CommandLine line) {
    const auto call = std::make_shared<SiteCall>();
    add_output_options(line, call->output, {"text", "json", "html"},
                       "By the ending of --output, or else text. html is one file to print");
    add_period(line, call->since, call->until, "All, or with no hub 30d, by default");
    add_dump_with_source(line, call->dump);
    add_price(line, call->price_per_kwh);
    line.option("--currency", "NAME", &call->currency, "Of that price, such as EUR");
    line.option("--pue", "FACTOR", &call->pue, "The facility's energy over its computers', in place of the site's")
        .range(1.0, 5.0, "give a number from 1 to 5, such as 1.3");
    line.option("--nodes", "N", &call->nodes, "The cluster's size, if the records do not name all of its nodes")
        .range(1, 1'000'000);
    line.footer(
        "To add up several clusters, give -M alpha,beta or -M all.\n"
        "Example: sjoule site --since 2026 --until 2027 --format html -o 2026.html");
    return [=] { return run_site(*call, line.shared().cluster); };
}

}  // namespace sjoule
