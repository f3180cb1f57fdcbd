#pragma once

#include "render/text_page.hpp"

namespace sjoule {

std::string render_report(const Job& job, TextStyle style);

}  // namespace sjoule
