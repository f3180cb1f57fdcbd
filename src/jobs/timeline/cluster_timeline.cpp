#include "jobs/timeline/power_stack.hpp"
#include "jobs/timeline/timeline.hpp"

namespace sjoule {

Timeline timeline_of(const std::vector<LedgerSpan>& ledger) {
    Timeline timeline{ledger.empty() ? WallTime{} : ledger.front().from, {0}, {}, {}};
    Panel panel{"power", "Power", {}};
    panel.note = "The mean of each quarter hour, over the meters that were read.";
    panel.traces = {
        {"jobs", TraceKind::layer, 0, {}}, {"idle", TraceKind::layer, 1, {}}, {"system", TraceKind::layer, 3, {}}};
    const auto add = [&](WallTime end, const NodeBalance* balance) {
        const double seconds = to_seconds(end - timeline.start) - timeline.edges.back();
        if (seconds <= 0) return;
        timeline.edges.push_back(to_seconds(end - timeline.start));
        std::size_t layer = 0;
        for (const auto use : {&NodeBalance::jobs, &NodeBalance::idle, &NodeBalance::system}) {
            panel.traces[layer++].values.push_back(
                balance != nullptr ? Real{static_cast<double>(whole_joules(balance->*use)) / seconds} : std::nullopt);
        }
    };
    for (const LedgerSpan& span : ledger) {
        if (to_seconds(span.from - timeline.start - edge_slack) > timeline.edges.back()) add(span.from, nullptr);
        add(span.to, span.balance.meter > Microjoules{} ? &span.balance : nullptr);
        if (span.balance.quality() == Quality::estimated) panel.title = "Power, estimated in whole or in part";
    }
    if (timeline.slices() == 0) return {};
    fit_to_axis(panel, measure_of(Metric::rest_joules).unit);
    timeline.panels = {std::move(panel)};
    return timeline;
}

}  // namespace sjoule
