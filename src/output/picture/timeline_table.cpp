#include "output/picture/timeline_table.hpp"

#include "core/model/timestamp.hpp"

namespace sjoule {

Table timeline_table(const Timeline& timeline) {
    Table table{{"panel", "title", "trace", "kind", "time", "seconds", "value", "low", "high", "unit"}, {}};

    const auto millisecond_of = [&](std::size_t edge) { return std::llround(timeline.edges[edge] * 1000) * 1ms; };
    for (const Panel& panel : timeline.panels) {
        for (const Trace& trace : panel.traces) {
            // It is an aid to the eye, and must not be added up as a reading.
            if (trace.kind == TraceKind::unread) continue;
            for (std::size_t slice = 0; slice < timeline.slices(); ++slice) {
                const bool has_range = trace.kind >= TraceKind::band;
                table.rows.push_back(
                    {panel.id, panel.title, trace.label, std::string{trace_kind_names.at(index_of(trace.kind))},
                     format_timestamp(timeline.start + millisecond_of(slice + 1)),
                     to_seconds(millisecond_of(slice + 1) - millisecond_of(slice)), cell_if_known(trace.values[slice]),
                     cell_if_known(has_range ? trace.low(slice) : Real{}),
                     cell_if_known(has_range ? trace.high(slice) : Real{}), panel.unit});
            }
        }
    }
    return table;
}

}  // namespace sjoule
