#pragma once

#include <array>
#include <string_view>

namespace sjoule {

// Of the report at the end of a job or of `sjoule run`. Files are written in this order: those with series come last,
// since they may take longer than the job waits.
constexpr std::array<std::string_view, 5> end_report_formats{"text", "json", "csv", "html", "hdf5"};

}  // namespace sjoule
