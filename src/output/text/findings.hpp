#pragma once

#include "core/model/finding.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {

// A line for each, with the problems and their remedies last, where they stay on the screen.
std::string render_findings(const Findings& findings, TextStyle style);

}  // namespace sjoule
