#pragma once

#include "core/model/ranges.hpp"
#include "output/text/headline.hpp"
#include "output/text/text_table.hpp"
#include "site/report/site_report.hpp"

// The site's report in words and cells, for text and HTML alike. All of it is printable, and unknown is empty.
namespace sjoule {

using SiteTable = std::vector<TextColumn>;

// "Example University, alpha"
std::string site_title(const SiteReport& report);
std::string format_site_period(const SitePeriod& period, const TimeZone& zone);
std::vector<Tile> site_tiles(const SiteReport& report);
// A few sentences on what stands out.
std::vector<std::string> site_summary(const SiteReport& report);
// How the figures are known, and what they lack.
std::vector<Remark> site_remarks(const SiteReport& report, const TimeZone& zone);

// The first few findings, each with its node as the label.
std::vector<Remark> sick_node_remarks(const SiteReport& report);

// The figures of a lever, in sentences with that subject.
std::string describe_lever(const Lever& lever, const SiteReport& report, std::string_view subject);
constexpr std::string_view plan_key =
    "Every figure is an estimate for one year. kWh are those of the computers, and money and carbon include cooling. "
    "No energy is counted in two actions.";
constexpr std::string_view site_key = "~ is an estimate, in whole or in part, and > is a lower bound.";
constexpr std::string_view no_site_records =
    "There are no records of this period. Try another one, and check the cluster's name if you gave one.";

SiteTable site_totals_table(const SiteReport& report);
SiteTable site_months_table(const SiteReport& report);
SiteTable site_clusters_table(const SiteReport& report);
SiteTable site_projects_table(const SiteReport& report);
SiteTable site_plan_table(const SiteReport& report);

// With "~" before an estimate, and ">" before a lower bound.
std::string marked_kwh(const SiteFigures& figures, const KnownKwh& energy);
std::string marked_facility_kwh(const SiteFigures& figures);
std::string marked_cost(const SiteFigures& figures);
std::string marked_carbon_kg(const SiteFigures& figures);
// With three digits at most, since more would claim too much.
std::string format_estimate(Real amount);
// "+4.2%"
std::string format_change(Real share);
// "EUR", or "cost" if the site names no currency.
std::string money_heading(const Text& currency);

// These are empty unless the figure is known for nearly all of the energy, so that two years can be compared.
Real whole_cost(const SiteFigures& figures);
Real whole_carbon(const SiteFigures& figures);

}  // namespace sjoule
