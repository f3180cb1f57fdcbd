#include "api/client/find_job.hpp"

#include "api/client/hub_client.hpp"
#include "jobs/merge/carbon.hpp"
#include "jobs/merge/cost.hpp"
#include "jobs/merge/dump_source.hpp"

namespace sjoule {
namespace {

Result<Job> accounted_job(const JobRequest& request, const std::string& typed_id, const DumpChoice& dump,
                          const Settings& settings) {
    SacctQuestion question;
    question.cluster = dump.cluster;
    question.ids = {request.id};
    question.every_column = true;
    DumpOptions options;
    options.most_steps_kept = most_listed_steps;
    auto history = load_accounting(dump, question, options, settings);
    if (!history) return fail(history.error());
    if (has_several_clusters(*history, request.id.number))
        return fail("several clusters have a job " + typed_id + ". Choose one with -M CLUSTER.");
    auto grid = grid_for_dump(dump.source, *history, settings.carbon);
    if (!grid) return fail(grid.error());
    Partitions partitions = partitions_shown_by(*history);
    auto job = DumpSource{std::move(*history), settings, std::move(partitions), std::move(*grid)}.find(request);
    if (job) return std::move(*job);
    const std::string attempt = request.attempt ? "attempt " + std::to_string(*request.attempt) + " of " : "";
    return fail(attempt + "job " + typed_id +
                (dump.file.empty() ? " is unknown to Slurm's accounting, or not yours to see. Check the id with sacct."
                                   : " is not in the dump. Its jobs are listed by: sjoule jobs --sacct " + dump.file));
}

}  // namespace

Result<std::optional<GridIntensity>> chosen_grid(const SourceChoice& source, const Settings& settings) {
    if (!source.intensity.empty())
        return local_grid(settings.carbon).map([](GridIntensity grid) { return std::optional{std::move(grid)}; });
    if (source.region.empty()) return std::optional<GridIntensity>{};
    return fail("the hub counts carbon for its own region. For another, give --intensity FILE with --region.");
}

void recount_carbon(Job& job, const GridIntensity& grid, SiteSettings site) {
    const Real embodied = job.carbon.embodied_grams;
    site.pue = job.carbon.pue.value_or(site.pue);
    set_carbon(job, grid, site);
    job.carbon.embodied_grams = embodied;
}

// With no hub, this node's agent may have measured the job, and that is better than Slurm's record.
Result<Job> find_job(const JobRequest& request, const std::string& typed_id, const DumpChoice& dump,
                     const Settings& settings) {
    if (!dump.file.empty()) return accounted_job(request, typed_id, dump, settings);
    auto fetched = fetch_job(settings, request, usual_timeout, usual_agent_timeout);
    if (fetched) {
        return chosen_grid(dump.source, settings).map([&](const std::optional<GridIntensity>& grid) {
            if (grid) recount_carbon(fetched->job, *grid, settings.site);
            return std::move(fetched->job);
        });
    }
    return settings.hub.address.host.empty() ? accounted_job(request, typed_id, dump, settings) : fail(fetched.error());
}

void set_price(Job& job, Real price_per_kwh, const Settings& settings) {
    if (price_per_kwh) set_cost(job, {{}, price_per_kwh, settings.site.currency});
}

}  // namespace sjoule
