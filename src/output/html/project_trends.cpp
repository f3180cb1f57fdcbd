#include <fmt/core.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "output/html/project_html.hpp"
#include "output/html/svg_chart.hpp"
#include "output/text/figures.hpp"

namespace sjoule {
namespace {

// Where nothing ran, an amount is 0 and not unknown.
std::vector<Real> amounts(const std::vector<Tally>& trend, Sum Tally::* sum, auto&& amount_of) {
    return to_vector(trend, [&](const Tally& tally) {
        return tally.jobs_that_ran == 0 || (tally.*sum).value() ? Real{amount_of(tally)} : std::nullopt;
    });
}

std::vector<Real> means(const std::vector<Tally>& trend, Ratio (*ratio_of)(const Tally&), double scale) {
    return to_vector(trend, [&](const Tally& tally) {
        const Real value = ratio_of(tally).shown();
        return value ? Real{*value * scale} : std::nullopt;
    });
}

class Trends {
public:
    Trends(const ProjectReports& reports, const ProjectReport& project)
        : own_{project.trend},
          cluster_{reports.cluster_trend},
          labels_{short_labels(reports.trend_labels)},
          is_whole_{project.is_whole()} {
        for (const Tally& tally : own_) dated_.add(tally);
        add_hours("Core-hours", &Tally::core_hours);
        add_hours("GPU-hours", &Tally::gpu_hours);
        add_energy();
        add_mean("CPU efficiency", cpu_use, true);
        add_mean("Memory efficiency", memory_use, true);
        add_mean("Watts per GPU", watts_per_gpu, false);
    }

    [[nodiscard]] const std::vector<Chart>& charts() const { return charts_; }

    // Sentences on the charts that rest on only some of the jobs.
    [[nodiscard]] const std::string& caveats() const { return caveats_; }

    [[nodiscard]] Html key() const {
        constexpr std::array<std::string_view, quality_names.size()> qualities{"measured", "apportioned",
                                                                               "Slurm's accounting", "estimated"};
        Html key;
        for (std::size_t i = 0; i < qualities.size(); ++i) {
            if (dated_.joules_by_quality.at(i) > 0) key += bar_key(quality_names.at(i), qualities.at(i));
        }
        if (!key.empty()) key = element("span", "", "Energy:") + key;
        if (!charts_.back().line.empty()) key += line_key("line", is_whole_ ? "this project" : "these jobs");
        if (!charts_.back().reference.empty()) key += line_key("reference", "the cluster");
        const auto has_gap = [](const Chart& chart) {
            return !chart.bars.empty() && std::ranges::count(chart.bars.front().values, Real{}) > 0;
        };
        if (std::ranges::any_of(charts_, has_gap)) key += element("span", "", "? unknown");
        return key;
    }

private:
    Chart& new_chart(std::string title) {
        Chart& chart = charts_.emplace_back();
        chart.title = std::move(title);
        chart.labels = labels_;
        return chart;
    }

    void add_hours(const char* title, Sum Tally::* sum) {
        if ((dated_.*sum).amount <= 0) return;
        new_chart(title).bars = {
            {"plain", amounts(own_, sum, [&](const Tally& tally) { return (tally.*sum).amount; })}};
    }

    void add_energy() {
        if (dated_.joules.amount <= 0) return;
        double highest = 0;
        for (const Tally& tally : own_) highest = std::max(highest, tally.joules.amount);
        const Unit unit = common_energy_unit(highest);
        Chart& chart = new_chart(fmt::format("Energy, {}{}", unit.name, dated_.is_short() ? ", at least" : ""));
        for (std::size_t i = 0; i < quality_names.size(); ++i) {
            const auto amount_of = [&](const Tally& tally) { return tally.joules_by_quality.at(i) / unit.size; };
            chart.bars.push_back({quality_names.at(i), amounts(own_, &Tally::joules, amount_of)});
        }
    }

    void note_thinnest_point(const std::string& title, const std::vector<Tally>& trend,
                             Ratio (*ratio_of)(const Tally&)) {
        Ratio thinnest;
        for (const Tally& tally : trend) {
            if (const Ratio point = ratio_of(tally); point.shown() && point.basis < thinnest.basis) thinnest = point;
        }
        if (!thinnest.is_partial()) return;
        add_sentence(caveats_, fmt::format("{}: a point rests on as little as {} of its {}.", title,
                                           format_percent(thinnest.basis), thinnest.whole));
    }

    void add_mean(const char* title, Ratio (*ratio_of)(const Tally&), bool is_ratio) {
        const Ratio whole = ratio_of(dated_);
        if (!whole.shown()) {
            if (whole.value)
                add_sentence(caveats_, fmt::format("{} is {}, and is not drawn.", title, describe_basis(whole)));
            return;
        }
        note_thinnest_point(title, own_, ratio_of);
        note_thinnest_point(fmt::format("{} of the cluster", title), cluster_, ratio_of);
        Chart& chart = new_chart(title);
        chart.line = means(own_, ratio_of, is_ratio ? 100 : 1);
        chart.reference = means(cluster_, ratio_of, is_ratio ? 100 : 1);
        chart.suffix = is_ratio ? "%" : "";
        chart.least_top = is_ratio ? 100 : 0;
    }

    const std::vector<Tally>& own_;
    const std::vector<Tally>& cluster_;
    std::vector<std::string> labels_;
    bool is_whole_;
    std::string caveats_;
    Tally dated_;
    std::vector<Chart> charts_;
};

Html no_trends(std::string_view reason) { return section("Trends", note(reason)); }

}  // namespace

Html trends_section(const ProjectReports& reports, const ProjectReport& project) {
    const auto has_jobs = [](const Tally& tally) { return tally.jobs > 0; };
    if (std::ranges::none_of(project.trend, has_jobs)) {
        return no_trends("Unknown: the records do not say when its jobs ran.");
    }
    const Trends trends{reports, project};
    const auto& charts = trends.charts();
    if (charts.empty()) return no_trends("There are no hours, energy or efficiencies to draw.");

    const bool three_across = charts.size() > 4 || charts.size() == 3;
    Html figures;
    for (const Chart& chart : charts) figures += render_chart(chart, three_across ? 218 : 328);
    const std::string_view unit = name_of(reports.trend_unit);
    std::string caveat = charts.front().labels.size() > 1
                             ? fmt::format("The records may cover only part of the first and the last {}.", unit)
                             : "";
    if (project.undated_jobs > 0) caveat += fmt::format(" Jobs without times are left out: {}.", project.undated_jobs);
    add_sentence(caveat, trends.caveats());
    return section(fmt::format("Trends, by {}", unit), element("div", three_across ? "grid three" : "grid", figures) +
                                                           element("p", "key", trends.key()) +
                                                           element("p", "note", caveat));
}

}  // namespace sjoule
