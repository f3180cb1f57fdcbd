#include "site/report/site_figures.hpp"

#include <algorithm>

#include "jobs/totals/tally.hpp"

namespace sjoule {
namespace {

Real capped_share(double part, Real whole) { return whole > 0 ? Real{std::min(part / *whole, 1.0)} : std::nullopt; }

}  // namespace

Real KnownKwh::measured_share() const { return capped_share(measured_kwh, kwh()); }

KnownKwh& KnownKwh::operator+=(const KnownKwh& other) {
    measured_kwh += other.measured_kwh;
    accounting_kwh += other.accounting_kwh;
    estimated_kwh += other.estimated_kwh;
    is_known = is_known || other.is_known;
    return *this;
}

KnownKwh SiteFigures::computers() const {
    KnownKwh all = jobs;
    return (all += idle) += system;
}

Real SiteFigures::coverage() const { return capped_share(read_node_hours, expected_node_hours); }

Real SiteFigures::cost_coverage() const { return capped_share(priced_kwh, facility_kwh); }

Real SiteFigures::carbon_coverage() const { return capped_share(kwh_with_carbon, facility_kwh); }

bool SiteFigures::is_lower_bound() const {
    return lacks_energy || lacks_time || coverage().value_or(1) < full_coverage;
}

SiteFigures& SiteFigures::operator+=(const SiteFigures& other) {
    jobs += other.jobs;
    idle += other.idle;
    system += other.system;
    for (const auto amount : {&SiteFigures::facility_kwh, &SiteFigures::cost, &SiteFigures::carbon_grams,
                              &SiteFigures::cost_without_cooling})
        add_known(this->*amount, other.*amount);
    for (const auto amount :
         {&SiteFigures::priced_kwh, &SiteFigures::kwh_with_carbon, &SiteFigures::components_kwh,
          &SiteFigures::read_node_hours, &SiteFigures::expected_node_hours, &SiteFigures::off_node_hours})
        this->*amount += other.*amount;
    lacks_energy = lacks_energy || other.lacks_energy;
    lacks_time = lacks_time || other.lacks_time;
    return *this;
}

}  // namespace sjoule
