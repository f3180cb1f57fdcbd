#include <csignal>

#include "api/client/hub_client.hpp"
#include "doctor/checks.hpp"
#include "output/terminal/progress.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

struct DoctorCall {
    OutputChoice output;
    std::string capture_file;
};

std::vector<std::string> first_column(const Table& table) {
    std::vector<std::string> texts;
    for (const auto& row : table.rows) {
        if (const auto* text = row.empty() ? nullptr : std::get_if<std::string>(row.data())) texts.push_back(*text);
    }
    return texts;
}

Finding save_capture(const std::string& path, const std::string& capture) {
    const auto saved =
        Output::open({"json", path}).and_then([&](const Output& file) { return file.write_text(capture); });
    if (saved) return Finding::ok("capture", "what the sensors said is in " + path);
    return Finding::problem("capture", saved.error().message, "Give --capture a file that you can write.");
}

// Bad settings are one more problem for it to report.
int run_doctor(const DoctorCall& call, const Result<Settings>& settings) {
    const auto output = Output::open(call.output);
    if (!output) return report_failure(output.error());
    // A BMC may hang up in the middle of a request.
    std::signal(SIGPIPE, SIG_IGN);
    Findings findings;
    if (settings) {
        const auto hub = [&] {
            return fetch_table(*settings, {std::string{health_route}, {}}, {}, 5s).map(findings_in);
        };
        const auto agent = [&] { return fetch_agent_health(*settings).map(findings_in); };
        const auto nodes = [&] {
            return fetch_table(*settings, {std::string{agents_route}, {}}, {}, 5s).map(first_column);
        };
        Examined examined = with_progress("checking this host", [&] {
            return examine_installation(*settings, {hub, agent, nodes}, !call.capture_file.empty());
        });
        findings = std::move(examined.findings);
        if (!call.capture_file.empty()) findings.push_back(save_capture(call.capture_file, examined.capture));
    } else {
        findings = {
            Finding::problem("settings", settings.error().message, "Correct that, and run sjoule doctor again.")};
    }
    return show_findings(*output, findings);
}

}  // namespace

Action doctor_command(CommandLine line) {
    const auto call = std::make_shared<DoctorCall>();
    add_output_options(line, call->output);
    line.option("--capture", "FILE", &call->capture_file,
                "Also save what the sensors said, with no secrets, for a bug report");
    line.footer("It exits 1 if it finds a problem. Only root can read every meter.\nExample: sudo sjoule doctor");
    return [line, call] {
        if (!line.shared().cluster.empty())
            return report_failure({"doctor checks this host, and takes no -M."}, exit_wrong_call);
        // The daemons do not read a user's own file.
        return run_doctor(*call, load_site_settings());
    };
}

}  // namespace sjoule
