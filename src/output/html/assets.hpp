#pragma once

#include <string_view>

// Files that the build puts into the program.
namespace sjoule::assets {

extern const std::string_view style_sheet;
extern const std::string_view chart_script;
extern const std::string_view now_script;
extern const std::string_view sign_in_script;
extern const std::string_view dygraphs;
extern const std::string_view job_json_schema;

}  // namespace sjoule::assets
