// How an Agent answers users, on the query socket.
#include "api/json/json.hpp"
#include "core/system/clock.hpp"
#include "jobs/merge/describe.hpp"
#include "link/hooks/hook_codec.hpp"
#include "measure/agent/agent.hpp"
#include "measure/node/findings.hpp"

namespace sjoule {

constexpr std::size_t largest_query = 4096;

void Agent::take_query(const std::shared_ptr<Stream>& stream) {
    const auto uid = stream->peer().uid;
    if (!uid || !query_limits_.admit(*uid, mono_now())) return;
    stream->close_after(2s);
    const auto finish = [this, stream, uid = *uid](const std::string& reply) {
        stream->send(reply);
        // The place is given back when the user hangs up, or the time runs out.
        stream->receive(0, [this, uid](const Result<std::string>&) { query_limits_.release(uid); });
    };
    stream->receive(largest_query, [this, finish, uid = *uid](const Result<std::string>& frame) {
        if (frame == health_query) {
            finish(render_json(findings_table(health())));
            return;
        }
        const auto request = frame.and_then(decode_job_request);
        if (!request) {
            finish(render_json(request.error()));
            return;
        }
        const OnSnapshots answer = [this, finish, request = *request, uid](std::vector<UsageUpdate> snapshots) {
            const auto job =
                describe_own_node(request, {uid, uid == 0, {}}, std::move(snapshots), settings_, wall_now());
            finish(job ? render_json(*job) : render_json(job.error()));
        };
        const auto jobs = node_.identities();
        const bool entitled = std::any_of(jobs.begin(), jobs.end(), [&](const JobIdentity& job) {
            return request->names(job) && Viewer{uid, uid == 0, {}}.may_see(job);
        });
        if (entitled) {
            when_current(*request, answer);
        } else {
            answer({});
        }
    });
}

Findings Agent::health() const {
    Findings findings = node_.disagreements();
    if (connected_) {
        findings.push_back(Finding::ok("agent", "sjouled is connected to the hub as " + settings_.agent.node));
    } else if (!uplink_) {
        findings.push_back(Finding::note("agent", "sjouled was started without hub.host, and keeps jobs for an hour"));
    } else {
        const std::string& why = hub_fault_.current();
        findings.push_back(Finding::problem("agent", why.empty() ? "the hub has not answered sjouled yet" : why,
                                            "Check that the hub runs, that this node can reach hub.agent_port, and "
                                            "that hub.user has the same uid on both."));
    }
    findings.push_back(files_finding(files_));
    for (Finding& finding : meter_findings(sampler_)) findings.push_back(std::move(finding));
    return findings;
}

}  // namespace sjoule
