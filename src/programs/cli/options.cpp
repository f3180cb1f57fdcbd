#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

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
    settings.hub.address = found != settings.clusters.end() ? found->second : HubAddress{};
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
    line.option("-S,--since", "WHEN", &since, "A date, a time, or how long ago. " + usual_start);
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

// The hub has its own source of intensities, so --intensity is only for a dump.
void add_dump_with_source(CommandLine line, DumpChoice& dump) {
    const Option file = add_dump_options(line, dump);
    add_source(line, dump.source, "Which of that file's regions").needs(file);
}

Result<JobId> job_id_in(const std::string& text) {
    if (const auto id = parse_job_id(text)) return *id;
    return fail("'" + text +
                "' is not a job id. Give one such as 123, 123_4 or 123+1; steps are in their job's report.");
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
    return body(*settings);
}

}  // namespace sjoule
