#include "jobs/merge/carbon.hpp"

#include "jobs/totals/period.hpp"

namespace sjoule {
namespace {

void add_plan(CarbonFigures& carbon, const JobRecord& job, const CarbonPlan& plan, const SiteSettings& site) {
    if (!job.ran && is_final(job.state)) return;
    // The hub may have yet to see that it has started.
    const bool waited =
        plan.state == PlanState::waited || (plan.state == PlanState::waiting && job.start >= plan.start);
    carbon.plan = waited ? PlanState::waited : plan.state;
    carbon.allowed_until = plan.allowed_until;
    if (!waited && plan.state != PlanState::waiting) return;
    carbon.planned_start = plan.start;
    carbon.planned_intensity = plan.intensity;
    if (!job.ran) carbon.intensity_at_submit = plan.intensity_at_submit;
    if (plan.joules && plan.intensity && plan.intensity_at_submit)
        carbon.expected_saved_grams = grams_of(*plan.joules, *plan.intensity_at_submit - *plan.intensity, site);
}

}  // namespace

PowerShape even_shape(const JobRecord& job) {
    const auto span = job.ran ? span_of(job) : std::nullopt;
    return span ? PowerShape{{span->from, span->to, 1}} : PowerShape{};
}

CarbonFigures carbon_of(const JobRecord& job, const PowerShape& shape, const GridIntensity& grid,
                        const std::optional<CarbonPlan>& plan, const SiteSettings& site) {
    CarbonFigures carbon;
    const auto hours = [&](Real held) {
        return held && job.elapsed_seconds ? Real{*held * *job.elapsed_seconds / 3600} : std::nullopt;
    };
    carbon.embodied_grams = site.embodied_grams(hours(job.held_cpus()), hours(job.gpu.boards));
    if (plan) add_plan(carbon, job, *plan, site);
    if (grid.source.empty()) return carbon;
    carbon.source = grid.source;
    carbon.pue = site.pue;
    if (!job.used.energy.joules || shape.empty()) return carbon;

    const auto stretch = intensity_under(shape, grid.series);
    carbon.coverage = stretch.known_share;
    carbon.mean_intensity = if_known_enough(stretch);
    if (!carbon.mean_intensity) return carbon;
    carbon.grams = grams_of(*job.used.energy.joules, stretch.mean, site);
    bool by_forecast = stretch.has_forecast;
    if (carbon.plan == PlanState::waited && job.start && job.submit) {
        const auto unmoved = intensity_under(shape, grid.series, *job.start - *job.submit);
        carbon.intensity_at_submit = if_known_enough(unmoved);
        if (carbon.intensity_at_submit)
            carbon.saved_grams = grams_of(*job.used.energy.joules, unmoved.mean - stretch.mean, site);
        by_forecast = by_forecast || unmoved.has_forecast;
    }
    carbon.basis = by_forecast ? IntensityBasis::forecast : IntensityBasis::actual;
    return carbon;
}

void set_carbon(Job& job, const GridIntensity& grid, const SiteSettings& site, const PowerShape& shape) {
    job.carbon = carbon_of(job, shape.empty() ? even_shape(job) : shape, grid, std::nullopt, site);
}

void set_even_intensity(JobSummary& job, const IntensitySeries& grid) {
    const auto span = job.ran && !grid.empty() ? span_of(job) : std::nullopt;
    const auto stretch = span ? grid.over(span->from, span->to) : IntensitySeries::Stretch{};
    job.intensity = if_known_enough(stretch);
    job.intensity_at_submit.reset();
    job.by_forecast = stretch.has_forecast;
}

}  // namespace sjoule
