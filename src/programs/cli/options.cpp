#include "programs/cli/options.hpp"

#include <fmt/format.h>

#include "api/http/history_routes.hpp"
#include "carbon/sources/price_reader.hpp"
#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/identity.hpp"
#include "core/system/local_zone.hpp"
#include "jobs/totals/period.hpp"
#include "jobs/totals/state_options.hpp"

namespace sjoule {
namespace {

Result<EfficiencyBound> bound_in(const std::string& option, const std::string& text, std::string_view relation) {
    std::string bound = text;
    if (const auto equals = bound.find('='); equals != std::string::npos) bound.replace(equals, 1, relation);
    return parse_efficiency_bound(bound).map_error([&](const Error&) {
        return Error{option + ": '" + text +
                     "' is not an efficiency such as cpu=50%. There are cpu, memory, gpu and time."};
    });
}

// `dump` is null for a command that only a hub can answer.
Result<> choose_cluster(Settings& settings, const std::string& cluster, DumpChoice* dump) {
    if (dump != nullptr) dump->cluster = cluster;
    if (cluster.empty() || cluster == settings.slurm.cluster) return {};
    const auto found = settings.clusters.find(cluster);
    const bool needs_no_hub = dump != nullptr && (!dump->file.empty() || settings.hub.address.host.empty());
    if (found == settings.clusters.end() && !needs_no_hub) {
        return fail("no hub is set for cluster " + cluster + ". Put its host under [clusters." + cluster +
                    "] in ~/.config/sjoule/sjoule.toml.");
    }
    const ClusterHub hub = found != settings.clusters.end() ? found->second : ClusterHub{};
    settings.hub.address = hub.address;
    if (!hub.user.empty()) settings.hub.user = hub.user;
    settings.slurm.cluster = cluster;
    // This node's agent knows only this cluster's jobs.
    settings.agent.run_dir.clear();
    return {};
}

}  // namespace

void add_output_options(CommandLine line, OutputChoice& choice, const CommandLine::Choices& formats,
                        const std::string& format_help, const std::string& file_help) {
    line.choice("--format", choice.format, formats, format_help);
    line.option("-o,--output", "FILE", &choice.file, file_help);
}

void add_period(CommandLine line, std::string& since, std::string& until, const std::string& usual_start) {
    line.option("-S,--since", "WHEN", &since, "A year, a date, a time, or how long ago. " + usual_start);
    line.option("-E,--until", "WHEN", &until, "The same; a date means its start. Now by default");
}

void add_attempt(CommandLine line, std::optional<int>& attempt) {
    line.option("--attempt", "N", &attempt, "Of a requeued job: 0 for its first run. The latest by default")
        .range(0, 65535);
}

Option add_job(CommandLine line, std::string& job, const std::string& help) {
    return line.option("-j,--job,JOB", "ID", &job, help).not_empty("the job's id is empty");
}

Option add_source(CommandLine line, SourceChoice& source, const std::string& region_help) {
    const Option file = line.option("--intensity", "FILE", &source.intensity,
                                    "The grid's intensities in CSV or JSON, or one number in g/kWh");
    line.option("--region", "NAME", &source.region, region_help);
    return file;
}

Option add_dump_options(CommandLine line, DumpChoice& dump, const std::string& names) {
    Option file =
        line.option(names, "FILE", &dump.file, "Read what sacct printed, in any of its forms; - is standard input");
    line.option("--delimiter", "TEXT", &dump.delimiter, "Between the dump's columns, if its header does not show it")
        .needs(file);
    line.option("--columns", "NAMES", &dump.columns, "The dump's columns, if it has no header").list().needs(file);
    return file.not_empty("give a file, or -");
}

void add_dump_with_source(CommandLine line, DumpChoice& dump) {
    add_dump_options(line, dump);
    add_source(line, dump.source, "Which of that file's regions");
}

void add_price(CommandLine line, std::optional<double>& price_per_kwh) {
    line.option("--price", "AMOUNT", &price_per_kwh, "Of a kWh, in place of the site's")
        .range(0.0, 1e6, "give a number such as 0.25");
}

void add_selection(CommandLine line, Selection& selection, const std::string& usual_start) {
    line.option("-u,--user", "NAMES", &selection.users, "Only these users' jobs").list();
    line.option("-A,--account", "NAMES", &selection.accounts, "Only these accounts'").list();
    line.option("-p,--partition", "NAMES", &selection.partitions, "Only those in these partitions").list();
    line.option("-s,--state", "STATES", &selection.states, "Only those in these states, such as FAILED,TIMEOUT").list();
    line.option("--name", "GLOB", &selection.name, "Only those with such a name, such as 'train*'")
        .not_empty("give a name");
    line.option("--tag", "TAG", &selection.tag, "Only those with this tag").not_empty("give a tag");
    line.option("--node", "NODES", &selection.nodes, "Only those that ran on any of these nodes, such as gpu[01-04]")
        .one_word();
    add_period(line, selection.since, selection.until, usual_start);
    line.option("--below", "KIND=N%", &selection.below, "Only those with less efficiency of cpu, memory, gpu or time")
        .list();
    line.option("--at-least", "KIND=N%", &selection.at_least, "Only those with this much").list();
    line.flag("-a,--all-users", selection.all_users, "The whole cluster, as far as you may see it");
    add_dump_with_source(line, selection.dump);
}

void add_run_selection(CommandLine line, Selection& selection) {
    line.option("-u,--user", "NAMES", &selection.users, "Look at these users' runs, and not your own").list();
    line.flag("-a,--all-users", selection.all_users, "Look at every run that you may see");
    add_period(line, selection.since, selection.until, "All, or with no hub 30d, by default");
    add_dump_with_source(line, selection.dump);
}

Result<HistoryQuery> query_of_runs(const Selection& selection) {
    return query_of(selection).map([&](HistoryQuery query) {
        const auto login = login_of(getuid());
        const bool is_own = selection.users.empty() && !selection.all_users && selection.dump.file.empty();
        if (is_own && login && getuid() != 0) query.filter.users = {*login};
        return query;
    });
}

Result<HistoryQuery> query_of(const Selection& selection) {
    HistoryQuery query;
    query.zone = local_time_zone();
    query.all_users = selection.all_users;
    JobFilter& filter = query.filter;
    filter.users = selection.users;
    filter.accounts = selection.accounts;
    filter.partitions = selection.partitions;
    filter.name = selection.name;
    filter.tag = trim(selection.tag);
    if (const std::string nodes = fmt::format("{}", fmt::join(selection.nodes, ","));
        !selection.nodes.empty() && !filter.set_nodes(nodes))
        return fail("--node: '" + nodes +
                    "' is not a list of up to 100,000 nodes. Give one such as gpu01 or 'gpu[01-04],fat1'.");
    for (const std::string& text : selection.jobs) {
        const auto id = parse_job_id(text);
        if (!id) return fail("'" + text + "' is not a job id. Give one such as 123, 123_4 or 123+1.");
        filter.ids.push_back(*id);
    }
    for (const std::string& text : selection.states) {
        const auto state = state_option("--state", text);
        if (!state) return fail(state.error());
        filter.states.push_back(*state);
    }
    for (const auto& [option, texts, relation] :
         {std::tuple{"--below", selection.below, "<"}, std::tuple{"--at-least", selection.at_least, ">="}}) {
        for (const std::string& text : texts) {
            const auto bound = bound_in(option, text, relation);
            if (!bound) return fail(bound.error());
            filter.bounds.push_back(*bound);
        }
    }
    const auto period = parse_period(selection.since, selection.until, query.zone, wall_now());
    if (!period) return fail(period.error());
    filter.period = *period;
    return query;
}

Result<JobId> job_id_in(const std::string& text) {
    if (const auto id = parse_job_id(text)) return *id;
    return fail("'" + text +
                "' is not a job id. Give one such as 123, 123_4 or 123+1; steps are in their job's report.");
}

int show_findings(const Output& output, const Findings& findings) {
    if (const auto written = output.write(findings); !written) return report_failure(written.error());
    return std::ranges::count(findings, Verdict::problem, &Finding::verdict) > 0 ? exit_failure : 0;
}

int with_settings(const std::string& cluster, DumpChoice* dump, const std::function<int(const Settings&)>& body) {
    auto settings = load_user_settings();
    if (!settings) return report_failure(settings.error());
    if (const auto chosen = choose_cluster(*settings, cluster, dump); !chosen) return report_failure(chosen.error());
    if (dump != nullptr && !(dump->source.intensity + dump->source.region).empty()) {
        const auto carbon = chosen_source(settings->carbon, dump->source);
        if (!carbon) return report_failure(carbon.error(), exit_wrong_call);
        settings->carbon = *carbon;
    }
    read_prices_on_demand(*settings);
    return body(*settings);
}

}  // namespace sjoule
