#include <fmt/format.h>

#include <algorithm>

#include "core/model/text.hpp"
#include "site/report/site_report.hpp"

namespace sjoule {
namespace {

std::string cluster_name_of(const SiteReport& report) { return report.clusters.at(0).cluster.value_or(""); }

// A cluster with no records in the period has no share.
void add_period_to(SitePeriod& sum, const SitePeriod& period) {
    lower_to(sum.since, period.since);
    raise_to(sum.until, period.until);
    lower_to(sum.recorded_share, Real{period.recorded_share.value_or(0)});
    sum.figures += period.figures;
    if (!period.figures.facility_kwh) sum.figures.lacks_time = true;
}

template <class Row, class Key>
Row& row_with(std::vector<Row>& rows, Key Row::* key, const Key& value) {
    const auto found = std::ranges::find(rows, value, key);
    if (found != rows.end()) return *found;
    Row& row = rows.emplace_back();
    row.*key = value;
    return row;
}

void add_lever_to(Lever& sum, const Lever& lever, const std::string& cluster) {
    sum.title = lever.title;
    add_sentence(sum.text, fmt::format("On {}: {}", cluster, lever.text));
    for (const auto amount :
         {&Lever::kwh, &Lever::low_kwh, &Lever::high_kwh, &Lever::cost, &Lever::carbon_grams, &Lever::freed_core_hours,
          &Lever::freed_gpu_hours, &Lever::kwh_with_nodes_up, &Lever::low_carbon_grams, &Lever::high_carbon_grams})
        add_known(sum.*amount, lever.*amount);
}

// What holds for every cluster is said once.
std::vector<std::string> sentences_of_clusters(
    const std::vector<std::pair<std::string, std::vector<std::string>>>& by_cluster) {
    std::vector<std::string> all;
    for (const auto& [cluster, sentences] : by_cluster) {
        for (const std::string& sentence : sentences) {
            const bool is_common = std::ranges::all_of(
                by_cluster, [&](const auto& other) { return std::ranges::count(other.second, sentence) > 0; });
            add_once(all, is_common ? sentence : fmt::format("On {}: {}", cluster, sentence));
        }
    }
    return all;
}

// The next command is for the cluster that would save most.
void complete_lever(Lever& sum, const std::vector<SiteReport>& reports) {
    std::vector<std::pair<std::string, std::vector<std::string>>> assumptions;
    Real most_kwh;
    for (const SiteReport& report : reports) {
        const auto lever = std::ranges::find(report.savings, sum.id, &Lever::id);
        if (lever == report.savings.end()) continue;
        if (assumptions.empty() || lever->kwh > most_kwh) {
            most_kwh = lever->kwh;
            sum.command = lever->command;
        }
        assumptions.emplace_back(cluster_name_of(report), lever->assumptions);
    }
    sum.assumptions = sentences_of_clusters(assumptions);
}

void forget_money(SiteReport& sum) {
    const auto forget = [](SiteFigures& figures) {
        figures.cost = figures.cost_without_cooling = std::nullopt;
        figures.priced_kwh = 0;
    };
    sum.currency.reset();
    forget(sum.period.figures);
    if (sum.year_before) forget(sum.year_before->figures);
    for (SiteMonth& month : sum.months) forget(month.figures);
    for (SiteProject& project : sum.projects) project.cost.reset();
    for (Lever& lever : sum.savings) lever.cost.reset();
    sum.notes.emplace_back("The clusters pay in different currencies, so their costs are not added.");
}

void add_rows_to(SiteReport& sum, const SiteReport& report) {
    const std::string cluster = cluster_name_of(report);
    add_period_to(sum.period, report.period);
    sum.clusters.push_back(report.clusters.at(0));
    for (const SiteMonth& month : report.months)
        row_with(sum.months, &SiteMonth::month, month.month).figures += month.figures;
    for (const SiteProject& project : report.projects)
        row_with(sum.projects, &SiteProject::account, project.account) += project;
    for (const Lever& lever : report.savings) add_lever_to(row_with(sum.savings, &Lever::id, lever.id), lever, cluster);
    for (SickNode node : report.sick_nodes) {
        node.cluster = cluster;
        sum.sick_nodes.push_back(std::move(node));
    }
}

}  // namespace

SiteReport add_clusters(const std::vector<SiteReport>& reports) {
    SiteReport sum;
    std::vector<std::pair<std::string, std::vector<std::string>>> notes;
    std::vector<std::string> sources;
    std::set<Text> currencies;
    notes.reserve(reports.size());
    const bool has_year_before =
        std::ranges::any_of(reports, [](auto& report) { return report.year_before.has_value(); });
    if (has_year_before) sum.year_before.emplace();
    for (const SiteReport& report : reports) {
        add_rows_to(sum, report);
        if (sum.year_before) add_period_to(*sum.year_before, report.year_before.value_or(SitePeriod{}));
        if (!sum.name) sum.name = report.name;
        sum.made = std::max(sum.made, report.made);
        if (report.period.figures.cost) currencies.insert(sum.currency = report.currency);
        if (report.intensity_source) add_once(sources, *report.intensity_source);
        auto& [cluster, sentences] = notes.emplace_back(cluster_name_of(report), report.notes);
        if (!report.period.figures.facility_kwh) sentences.emplace_back("There are no records of this period.");
    }
    sum.intensity_source = known_text(fmt::format("{}", fmt::join(sources, " and ")));
    sum.notes = sentences_of_clusters(notes);
    for (Lever& lever : sum.savings) complete_lever(lever, reports);
    if (currencies.size() > 1) forget_money(sum);
    std::ranges::sort(sum.months, {}, &SiteMonth::month);
    std::ranges::stable_sort(sum.projects, std::greater{}, &SiteProject::kwh);
    std::ranges::stable_sort(sum.savings, std::greater{}, &Lever::kwh);
    return sum;
}

}  // namespace sjoule
