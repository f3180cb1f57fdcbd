#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "core/system/guarded_main.hpp"
#include "doctor/examination.hpp"
#include "programs/cli/output.hpp"
#include "programs/cli/sources.hpp"

namespace sjoule {

int doctor_command(const DoctorCall& call, const Result<Settings>& settings) {
    const auto output = Output::open(call.output, STDOUT_FILENO);
    if (!output) return report_failure(output.error());
    // A BMC may hang up in the middle of a request.
    std::signal(SIGPIPE, SIG_IGN);
    Findings findings;
    if (settings) {
        const auto hub = [&] {
            return fetch_table(*settings, {std::string{health_route}, {}}, {}, 5s).map(findings_in);
        };
        const auto agent = [&] { return fetch_agent_health(*settings).map(findings_in); };
        findings = examine_installation(*settings, {hub, agent});
    } else {
        findings = {
            Finding::problem("settings", settings.error().message, "Correct that, and run sjoule doctor again.")};
    }
    if (const auto written = output->write(findings); !written) return report_failure(written.error());
    const auto is_problem = [](const Finding& finding) { return finding.verdict == Verdict::problem; };
    return std::any_of(findings.begin(), findings.end(), is_problem) ? exit_failure : 0;
}

}  // namespace sjoule
