#include "saving_curves.hpp"

#include <fmt/format.h>

#include <map>

#include "core/model/csv_cell.hpp"
#include "core/model/text.hpp"
#include "core/system/text_reader.hpp"

namespace sjoule {
namespace {

enum Column : std::uint8_t { source, device, workload, control, setting, relative_time, watts };
constexpr std::array<std::string_view, 7> column_names{"source",  "device",        "workload", "control",
                                                       "setting", "relative_time", "watts"};
using Row = std::array<std::string, column_names.size()>;
// The levels of these curves are still the settings, in watts or MHz.
using RawCurves = std::map<std::array<std::string, 4>, Curve>;

Result<std::vector<std::string>> cells_of(std::string_view line, std::string_view separator) {
    std::vector<std::string> cells;
    for (;; line.remove_prefix(1)) {
        std::string cell;
        if (take_csv_cell(line, separator, cell) != Quoting::good)
            return fail("A quoted cell must end on its line, and before the next cell.");
        cells.emplace_back(trim(cell));
        if (line.empty()) return cells;
    }
}

Result<double> positive_number(const Row& row, Column column) {
    const std::string& text = row[column];
    double value = 0;
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc{} && stop == text.data() + text.size() && std::isfinite(value) && value > 0) return value;
    return fail(
        fmt::format("The {} is \"{}\". Write a number above 0, such as 1.25.", column_names[column], printable(text)));
}

Result<> add_row(const std::vector<std::string>& header, const std::vector<std::string>& cells, RawCurves& curves) {
    if (cells.size() != header.size())
        return fail(fmt::format("It has {} cells, but the header has {}.", cells.size(), header.size()));
    Row row;
    for (std::size_t i = 0; i < cells.size(); ++i) {
        if (const auto column = named<Column>(column_names, header[i])) row[*column] = cells[i];
    }
    if (!row[control].starts_with("gpu_") && !row[control].starts_with("package_") && !row[control].starts_with("cpu_"))
        return fail("The control must be gpu_watts, gpu_mhz, package_watts or cpu_mhz.");
    const std::array numbers{positive_number(row, setting), positive_number(row, relative_time),
                             positive_number(row, watts)};
    for (const Result<double>& number : numbers) {
        if (!number) return fail(number.error());
    }
    Curve& curve = curves[{row[source], row[device], row[control], row[workload]}];
    if (std::ranges::find(curve, *numbers[0], &Setting::level) != curve.end())
        return fail("Its curve has this setting already. Give each setting once.");
    curve.push_back({*numbers[0], *numbers[1], *numbers[2]});
    return {};
}

Result<> take_header(std::vector<std::string>& cells) {
    for (std::string& cell : cells) cell = lower_case(cell);
    for (const std::string_view name : column_names) {
        if (std::ranges::count(cells, name) != 1)
            return fail(
                fmt::format("The first line must name each of these columns once: {}.", fmt::join(column_names, ",")));
    }
    return {};
}

Workload workload_of(const std::array<std::string, 4>& key, Curve curve) {
    const auto& [source_name, device_name, control_name, workload_name] = key;
    std::ranges::sort(curve, std::greater{}, &Setting::level);
    const Setting full = curve.front();
    const bool is_clock = control_name.ends_with("_mhz");
    // A curve of CPU clocks has no limit, so its power at full speed stands for one.
    const double rest = control_name.starts_with("gpu_") ? 150 : 0.4 * (is_clock ? full.watts : full.level);
    for (Setting& each : curve)
        each = {each.level / full.level, each.relative_time / full.relative_time, each.watts + rest};
    return {printable(fmt::format("{}, {} ({})", device_name, control_name, source_name)), is_clock, rest,
            std::move(curve)};
}

}  // namespace

Result<std::vector<Workload>> read_curves(const std::string& path) {
    const auto text = read_text_file(path);
    if (!text) return fail(text.error());
    std::vector<std::string> header;
    RawCurves curves;
    const std::size_t first_separator = text->find_first_of(",;\t");
    const std::string separator = first_separator == std::string::npos ? "," : text->substr(first_separator, 1);
    int number = 0;
    for (const std::string_view line : split(*text, '\n')) {
        ++number;
        if (line.find_first_not_of(",; \t") == std::string_view::npos) continue;
        const auto done = cells_of(line, separator).and_then([&](std::vector<std::string> cells) {
            if (!header.empty()) return add_row(header, cells, curves);
            header = std::move(cells);
            return take_header(header);
        });
        if (!done) return fail(fmt::format("{}, line {}: {}", path, number, done.error().message));
    }
    if (curves.empty()) return fail(path + " has no curve. Give one row for each setting of each workload.");
    std::vector<Workload> workloads;
    workloads.reserve(curves.size());
    for (auto& [key, curve] : curves) {
        if (curve.size() < 2)
            return fail(
                fmt::format("{}: the curve \"{}\" has only one setting. Check that its rows spell its names alike.",
                            path, printable(fmt::format("{}", fmt::join(key, ", ")))));
        workloads.push_back(workload_of(key, std::move(curve)));
    }
    return workloads;
}

std::vector<Workload> model_curves() {
    struct Kind {
        const char* name;
        bool is_clock;
        std::size_t levels;
        double roughness;
    };
    constexpr std::array<Kind, 4> kinds{{{"Model, 8 power limits", false, 8, 0},
                                         {"Model, 8 power limits, 2% rough", false, 8, 0.02},
                                         {"Model, 60 power limits", false, 60, 0},
                                         {"Model, 16 clocks", true, 16, 0}}};
    constexpr std::size_t curves_of_a_kind = 40;
    SeededNoise noise{1};
    std::vector<Workload> workloads;
    workloads.reserve(kinds.size() * curves_of_a_kind);
    for (const Kind& kind : kinds) {
        for (std::size_t i = 0; i < curves_of_a_kind; ++i) {
            const ModelDevice model = ModelDevice::drawn(noise);
            Curve curve = model.curve(kind.is_clock, kind.levels, 0.4);
            for (Setting& each : curve) each.relative_time *= 1 + kind.roughness * noise.normal();
            const double full_time = curve[0].relative_time;
            for (Setting& each : curve) each.relative_time /= full_time;
            workloads.push_back({kind.name, kind.is_clock, model.rest_watts, std::move(curve)});
        }
    }
    return workloads;
}

}  // namespace sjoule
