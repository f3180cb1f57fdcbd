#include "link/protocol/records.hpp"

namespace sjoule::pb {

void transfer(const sjoule::Series& series, Series& out) {
    out.set_metric(static_cast<std::uint32_t>(series.metric));
    out.set_device(series.device);
    out.set_start(to_wire(series.start));
    WallTime end = series.start;
    std::int64_t last_span = 0;
    std::int64_t last_value = 0;
    for (const Point& point : series.points) {
        if (point.value) {
            out.add_value_changes(*point.value - std::exchange(last_value, *point.value));
        } else {
            out.add_gaps(static_cast<std::uint32_t>(out.span_changes_size()));
        }
        const std::int64_t span = (point.end - std::exchange(end, point.end)).count();
        out.add_span_changes(span - std::exchange(last_span, span));
    }
}

void transfer(sjoule::Series& series, const Series& in) {
    from_wire(in.metric(), series.metric);
    from_wire(in.start(), series.start);
    series.device = in.device();
    std::int64_t end = in.start();
    std::int64_t span = 0;
    std::int64_t value = 0;
    auto gap = in.gaps().begin();
    auto change = in.value_changes().begin();
    for (const std::int64_t span_change : in.span_changes()) {
        span = wrapping_add(span, span_change);
        end = wrapping_add(end, span);
        Point point{WallTime{WallTime::duration{end}}, std::nullopt};
        if (gap != in.gaps().end() && *gap == series.points.size()) {
            ++gap;
        } else if (change != in.value_changes().end()) {
            point.value = value = wrapping_add(value, *change++);
        }
        series.points.push_back(point);
    }
}

void transfer_notes(const NodeUsage& usage, Usage& out) {
    for (const sjoule::Note& note : usage.notes) {
        out.add_notes(note.text);
        out.add_note_codes(note.code.value_or(""));
    }
    if (!usage.shortfall) return;
    out.set_shortfall(usage.shortfall->text);
    out.set_shortfall_code(usage.shortfall->code.value_or(""));
}

void transfer_notes(NodeUsage& usage, const Usage& in) {
    const auto note = [](const std::string& code, const std::string& text) {
        return sjoule::Note{code.empty() ? std::nullopt : std::optional{code}, text};
    };
    for (int i = 0; i < in.notes_size(); ++i)
        usage.notes.push_back(note(i < in.note_codes_size() ? in.note_codes(i) : "", in.notes(i)));
    if (!in.shortfall().empty()) usage.shortfall = note(in.shortfall_code(), in.shortfall());
}

}  // namespace sjoule::pb
