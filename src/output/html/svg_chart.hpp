#pragma once

#include <string>
#include <vector>

#include "core/model/job.hpp"

// Small charts, styled by the classes of html_document().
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

// A figure with its caption, drawn for about that many pixels of width.
std::string render_chart(const Chart& chart, int width);

// A bar of a table's cell, from 0 to 1, with a mark for comparison.
std::string render_gauge(Real ratio, Real mark);

std::string bar_key(std::string_view style_class, std::string_view label);
std::string line_key(std::string_view style_class, std::string_view label);

}  // namespace sjoule
