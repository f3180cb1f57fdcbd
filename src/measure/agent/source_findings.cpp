#include "measure/agent/source_findings.hpp"

#include <fmt/core.h>

namespace sjoule {

Finding files_finding(const Result<std::unique_ptr<FileWatch>>& watch) {
    if (!watch) return Finding::note("files", "file operations are not counted, since " + watch.error().message);
    const std::string limitation = (*watch)->limitation();
    return Finding::ok("files", "file operations are counted" + (limitation.empty() ? "" : ", " + limitation));
}

Findings meter_findings(const Sampler& sampler) {
    Findings findings;
    const MeterTree& tree = sampler.ledger().meters();
    for (std::size_t index = 0; index < tree.meters().size(); ++index) {
        const MeterInfo& meter = tree.meters()[index];
        if (!tree.proven(index)) continue;
        if (const std::string fault = sampler.meters().fault(index); !fault.empty()) {
            findings.push_back(Finding::problem(
                "agent", fault, "Check that hardware and its settings. sjouled uses it again once it works."));
        }
        if (meter.modelled || meter.stands_in_for) continue;
        const bool known = meter.idle_origin != BaselineOrigin::assumed;
        const std::string watts = known || meter.part != Part::rest ? fmt::format("{:.0f} W", meter.idle_watts) : "all";
        const std::string detail =
            fmt::format("{}: {}, {}", meter.name, watts, baseline_origin_names.at(index_of(meter.idle_origin)));
        const char* until = meter.part == Part::gpu && tree.was_ever_released(index)
                                ? " until it has been free for a while beside a job on another GPU"
                                : " until the node has been empty for a while";
        findings.push_back(known ? Finding::ok("baseline", detail) : Finding::note("baseline", detail + until));
    }
    return findings;
}

}  // namespace sjoule
