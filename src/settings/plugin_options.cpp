#include "settings/plugin_options.hpp"

#include <algorithm>

#include "core/model/counters.hpp"
#include "core/model/duration.hpp"
#include "core/model/saving.hpp"
#include "core/model/tag.hpp"
#include "settings/report_formats.hpp"

namespace sjoule::spank {
namespace {

std::string formats_in_words() {
    std::string text;
    for (const std::string_view format : end_report_formats) {
        if (!text.empty()) text += format == end_report_formats.back() ? " and " : ", ";
        text += format;
    }
    return text;
}

}  // namespace

Result<> Options::take_site_argument(std::string_view argument) {
    const auto equals = argument.find('=');
    const auto key = argument.substr(0, equals);
    const std::string value{equals == std::string_view::npos ? "" : argument.substr(equals + 1)};
    if (key == "report") return take_report(value.c_str());
    for (const auto& [name, path] :
         {std::pair{"program", &program}, {"agent", &agent}, {"run_dir", &run_dir}, {"config", &config}}) {
        if (key != name || !value.starts_with('/')) continue;
        *path = value;
        return {};
    }
    return fail("plugstack.conf: ignoring '" + printable(argument) +
                "'. The arguments are program=/PATH, agent=/PATH, run_dir=/PATH, config=/PATH and report=FORMATS.");
}

Result<> Options::take_report(const char* value) {
    // An option with no value reaches a nested srun as "(null)".
    std::string_view formats = value != nullptr ? value : "";
    if (formats.empty() || formats == "(null)") formats = "text";
    if (formats == "none") formats = "";
    for (const auto format : split(formats, ',')) {
        if (std::ranges::find(end_report_formats, format) != end_report_formats.end()) continue;
        return fail("--energy-report: there is no format '" + printable(format) + "'. Give one or more of " +
                    formats_in_words() + ", with commas between them; or none by itself.");
    }
    report_formats = formats;
    return {};
}

Result<> Options::take_interval(const char* value) {
    const std::string_view text = value != nullptr ? value : "";
    const auto seconds = parse_integer<int>(text.ends_with('s') ? text.substr(0, text.size() - 1) : text);
    if (!seconds || *seconds < 1 || *seconds > 3600) {
        return fail("--energy-interval: '" + printable(text) + "' is not a whole number of seconds from 1 to 3600.");
    }
    interval_seconds = seconds;
    return {};
}

Result<> Options::take_delay(const char* value) {
    const std::string_view text = value != nullptr ? value : "";
    const auto delay = parse_duration(text);
    if (!delay) {
        return fail("--carbon-delay: '" + printable(text) +
                    "' is not a duration. Give one such as 90m, 12h, 2d or 1-12:00:00, or 0 for no delay.");
    }
    delay_seconds = delay->count();
    return {};
}

Result<> Options::take_counters(const char* value) {
    const std::string_view text = value != nullptr ? value : "";
    return parse_counter_request(text).map([&](const CounterRequest& request) {
        counters = request.tool == CounterRequest::Tool::none ? "" : text;
        if (!counters->empty() && !report_was_chosen && report_formats.empty()) report_formats = "text";
    });
}

Result<> Options::take_tag(const char* value) {
    const std::string_view text = trim(value != nullptr ? value : "");
    if (!text.empty() && !is_tag(text)) {
        return fail("--energy-tag or SJOULE_TAG: '" + printable(text.substr(0, longest_tag_bytes)) +
                    "' cannot be a tag. Give at most " + std::to_string(longest_tag_bytes) +
                    " bytes of UTF-8 text, with no control characters.");
    }
    tag = text;
    return {};
}

Result<> Options::take_slowdown(const char* value) {
    const std::string_view text = value != nullptr ? value : "";
    const auto basis_points = parse_slowdown(text.empty() || text == "(null)" ? "5%" : text);
    if (!basis_points) {
        return fail("--energy-save: '" + printable(text) +
                    "' is not a slowdown. Give a percentage up to 100%, such as 5% or 2.5%, or 0 for full speed.");
    }
    slowdown_basis_points = basis_points;
    return {};
}

}  // namespace sjoule::spank
