#include <fmt/core.h>
#include <unistd.h>

#include "api/client/hub_client.hpp"
#include "core/model/text.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

struct WebCall {
    OutputChoice output;
    std::string job;
};

// "http://127.0.0.1:6842/..." is the hub's own loopback, which a browser elsewhere reaches only through a tunnel.
void explain(std::string_view url, const Settings& settings) {
    log_line("the link serves once, and soon expires. Whoever opens it sees what you see, so keep it to yourself.");
    constexpr std::string_view plain = "http://";
    if (!url.starts_with(plain)) return;
    const std::string_view place = url.substr(plain.size(), url.find('/', plain.size()) - plain.size());
    log_line(fmt::format("if your browser is not on {0}, first run beside it: ssh -N -L {1}:{1} {0}",
                         settings.hub.address.host, place));
}

int run_web(const WebCall& call, const Settings& settings) {
    HttpRequest request{std::string{links_route}, {}, "{}"};
    if (!call.job.empty()) {
        if (const auto id = job_id_in(call.job); !id) return report_failure(id.error(), exit_wrong_call);
        request.query["job"] = call.job;
    }
    const auto link = fetch_table(settings, request, {}, usual_timeout);
    if (!link) return report_failure(link.error());
    const auto output = Output::open(call.output);
    if (!output) return report_failure(output.error());
    if (call.output.format != "text") return exit_status(output->write(*link));
    const std::string url = std::get<std::string>(only_columns(*link, {"url"}).rows.at(0).at(0));
    const auto written = output->write_text(printable(url) + "\n");
    if (written && isatty(STDERR_FILENO) != 0) explain(url, settings);
    return exit_status(written);
}

}  // namespace

Action web_command(CommandLine line) {
    const auto call = std::make_shared<WebCall>();
    add_job(line, call->job, "Open this job's page, and not the list");
    add_output_options(line, call->output);
    line.footer("The link serves once, and soon expires.\nExample: sjoule web -j 48211");
    return action_of(line, call, run_web);
}

}  // namespace sjoule
