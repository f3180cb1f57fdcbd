
#include <algorithm>
#include <csignal>

#include "api/client/hub_client.hpp"
#include "doctor/checks.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

// Bad settings are one more problem for it to report.
int run_doctor(const OutputChoice& choice, const Result<Settings>& settings) {
    const auto output = Output::open(choice);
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
    return std::ranges::any_of(findings, is_problem) ? exit_failure : 0;
}

}  // namespace

Action doctor_command(CommandLine line) {
    const auto call = std::make_shared<OutputChoice>();
    add_output_options(line, *call);
    line.footer("It exits 1 if it finds a problem. Only root can read every meter.\nExample: sudo sjoule doctor");
    return [line, call] {
        if (!line.shared().cluster.empty())
            return report_failure({"doctor checks this host, and takes no -M."}, exit_wrong_call);
        // The daemons do not read a user's own file.
        return run_doctor(*call, load_site_settings());
    };
}

}  // namespace sjoule
