#pragma once

#include <string>
#include <vector>

#include "core/model/job.hpp"
#include "output/text/html.hpp"

// Small charts, styled by the classes of style.css.
namespace sjoule {

struct BarLayer {
    std::string_view style_class;
    std::vector<Real> values;
};

// Each list of values has one for each label, or none. The axis starts at 0.
struct Chart {
    std::string title;
    std::vector<std::string> labels;
    std::vector<BarLayer> bars;  // Stacked. A "?" stands where the first layer is unknown.
    std::vector<Real> line;
    std::vector<Real> reference;
    std::string_view suffix;
    double least_top = 0;
};

// "2026-01" is "Jan 2026" or, among months of one year, "Jan". "2026-01-31" is "31 Jan".
std::vector<std::string> short_labels(const std::vector<std::string>& labels);

// A figure with its caption, drawn for about that many pixels of width.
Html render_chart(const Chart& chart, int width);

// A bar of a table's cell, from 0 to 1, with a mark for comparison.
Html render_gauge(Real ratio, Real mark);

// The fill of estimates. A page that has these charts needs it once.
Html hatch_pattern();

Html bar_key(std::string_view style_class, std::string_view label);
Html line_key(std::string_view style_class, std::string_view label);

}  // namespace sjoule
