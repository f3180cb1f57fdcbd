#include "output/text/findings.hpp"

#include <fmt/core.h>

#include "core/model/energy.hpp"

namespace sjoule {

std::string render_findings(const Findings& findings, TextStyle style) {
    constexpr std::size_t label_width = 22;
    TextPage page{style};
    const auto write = [&](const Finding& finding) {
        page.row(fmt::format("{:<8} {}", verdict_names.at(index_of(finding.verdict)), clipped(finding.check, 12)),
                 finding.detail, label_width);
    };
    for (const Finding& finding : findings) {
        if (finding.verdict != Verdict::problem) write(finding);
    }
    int problems = 0;
    for (const Finding& finding : findings) {
        if (finding.verdict != Verdict::problem) continue;
        ++problems;
        page.new_section();
        write(finding);
        page.row("         remedy", finding.remedy, label_width);
    }
    page.new_section();
    page.line(problems == 0 ? "No problems." : fmt::format("{} problem{}.", problems, problems == 1 ? "" : "s"));
    return page.text();
}

}  // namespace sjoule
