#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/model/result.hpp"
#include "settings/default_paths.hpp"
#include "settings/install_paths.hpp"

namespace sjoule::spank {

// From plugstack.conf and the job's own options.
struct Options {
    std::string program = installed_program;
    std::string agent = installed_agent;
    std::string run_dir = default_run_dir;
    std::string config;
    std::string report_formats;      // "text,json"; empty for no report.
    bool report_was_chosen = false;  // By the job, and not the site.
    std::optional<int> interval_seconds;
    std::optional<std::int64_t> delay_seconds;
    std::optional<std::string> counters;  // As the job wrote it; empty for none.
    std::string tag;
    std::optional<int> slowdown_basis_points;

    // By the job itself, and not only by the site's default. Whoever asks for counters wants to see them.
    [[nodiscard]] bool report_was_asked_for() const { return report_was_chosen || !counters.value_or("").empty(); }

    Result<> take_site_argument(std::string_view argument);
    Result<> take_report(const char* value);
    Result<> take_interval(const char* value);
    Result<> take_delay(const char* value);
    Result<> take_counters(const char* value);
    Result<> take_tag(const char* value);
    Result<> take_slowdown(const char* value);
};

}  // namespace sjoule::spank
