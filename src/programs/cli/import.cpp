#include <fmt/core.h>
#include <unistd.h>

#include "api/http/history_routes.hpp"
#include "core/system/clock.hpp"
#include "core/system/guarded_main.hpp"
#include "core/system/local_zone.hpp"
#include "programs/cli/accounting.hpp"
#include "programs/cli/moment.hpp"
#include "programs/cli/output.hpp"
#include "programs/cli/progress.hpp"
#include "programs/cli/sources.hpp"
#include "slurm/sacct/accounted_codec.hpp"

namespace sjoule {
namespace {

// The hub's one writer takes a request at a time, and agents wait for it meanwhile.
constexpr std::size_t most_jobs_in_a_request = 500;
constexpr std::chrono::days period_of_one_call{30};
constexpr std::chrono::days usual_reach{365};

class Importer {
public:
    explicit Importer(const Settings& settings) : settings_{settings} {}

    Result<> send(const AccountedHistory& history, const Period& period) {
        counts_["skipped_rows"] += history.skipped_rows;
        std::string body;
        std::size_t jobs = 0;
        Progress progress{"sending jobs to the hub", std::ssize(history.jobs)};
        std::int64_t seen = 0;
        for (const AccountedJob& job : history.jobs) {
            progress.set_done(seen++);
            if (!takes(job, period)) continue;
            const std::string line = encode_accounted(job, history.steps_of(job));
            if (jobs == most_jobs_in_a_request || (jobs > 0 && body.size() + line.size() > largest_http_body)) {
                if (auto posted = post(std::exchange(body, {})); !posted) return posted;
                jobs = 0;
            }
            body += line;
            ++jobs;
        }
        return body.empty() ? Result<>{} : post(body);
    }

    // It stores nothing, and shows whether the hub would.
    Result<> check() { return post("\n"); }

    [[nodiscard]] Table table() {
        Table table{{}, {{}}};
        for (const char* column : {"added", "updated", "unchanged", "measured", "waiting", "without_times",
                                   "other_time_zone", "other_clusters", "skipped_rows"}) {
            table.columns.emplace_back(column);
            table.rows.front().emplace_back(counts_[column]);
        }
        return table;
    }

    [[nodiscard]] std::string text() {
        std::string text = fmt::format("Jobs added: {}. Updated: {}. Already there: {}.\n", counts_["added"],
                                       counts_["updated"], counts_["unchanged"]);
        for (const auto& [column, label] :
             {std::pair{"measured", "Measured by sjoule, whose figures stand"},
              std::pair{"waiting", "Left out, as they have not started"},
              std::pair{"without_times", "Left out for want of a time (add Submit and Start to the dump)"},
              std::pair{
                  "other_time_zone",
                  "Left out, as the hub has them at other hours (set TZ to the zone that the dump was written in)"},
              std::pair{"other_clusters", "Left out, as they ran on another cluster"}}) {
            if (counts_[column] > 0) text += fmt::format("{}: {}.\n", label, counts_[column]);
        }
        return text;
    }

    [[nodiscard]] bool needs_another_dump() {
        if (counts_["other_time_zone"] > 0) return true;
        return counts_["without_times"] > 0 &&
               counts_["added"] + counts_["updated"] + counts_["unchanged"] + counts_["measured"] == 0;
    }

private:
    bool takes(const AccountedJob& job, const Period& period) {
        if (!is_importable(job)) {
            ++counts_[job.state.view() == "PENDING" ? "waiting" : "without_times"];
            return false;
        }
        const WallTime first = from_unix_seconds(job.start.value_or(job.submit.value_or(0)));
        const bool ended_before = period.since && job.end && from_unix_seconds(*job.end) < *period.since;
        return !ended_before && (!period.until || first < *period.until);
    }

    Result<> post(std::string body) {
        const auto reply = fetch_table(settings_, {std::string{import_route}, {}, std::move(body)}, {});
        if (!reply) return fail(reply.error());
        for (std::size_t i = 0; i < reply->columns.size(); ++i) {
            if (const auto* count = std::get_if<std::int64_t>(&reply->rows.front()[i]))
                counts_[reply->columns[i]] += *count;
        }
        return {};
    }

    const Settings& settings_;
    std::map<std::string, std::int64_t> counts_;
};

Result<> import_all(const ImportCall& call, const Period& period, const Settings& settings, Importer& importer) {
    DumpOptions options;
    options.most_steps_kept = most_listed_steps;
    SacctQuestion question;
    question.cluster = call.dump.cluster;
    question.all_users = true;
    const auto load_and_send = [&](const Period& wanted) {
        return load_accounting(call.dump, question, options, settings)
            .and_then([&](const AccountedHistory& history) -> Result<> {
                if (settings.slurm.cluster.empty() && has_several_clusters(history, {})) {
                    return fail(
                        "the dump has the jobs of several clusters. Set slurm.cluster to the hub's, or import only its "
                        "rows.");
                }
                return importer.send(history, wanted);
            });
    };
    if (!call.dump.file.empty()) return load_and_send(period);

    const WallTime end = period.until.value_or(wall_now() + 1s);
    for (WallTime from = period.since.value_or(end - usual_reach); from < end; from += period_of_one_call) {
        question.since = from;
        question.until = std::min(end, from + period_of_one_call);
        if (auto sent = load_and_send({}); !sent) return sent;
    }
    return {};
}

}  // namespace

int import_command(const ImportCall& call, const Settings& settings) {
    const auto period = parse_period(call.since, call.until, local_time_zone(), wall_now());
    if (!period) return report_failure(period.error(), exit_wrong_call);
    if (settings.hub.address.host.empty()) {
        return report_failure(
            {"import needs a hub. Put its host under [hub] in /etc/sjoule/sjoule.toml. To read a dump "
             "without one: sjoule jobs --sacct FILE"});
    }
    const auto output = Output::open(call.output, STDOUT_FILENO);
    if (!output) return report_failure(output.error());
    Importer importer{settings};
    if (const auto allowed = importer.check(); !allowed) return report_failure(allowed.error());
    if (const auto imported = import_all(call, *period, settings, importer); !imported) {
        log_line(imported.error().message);
        return report_failure({"the import stopped there. Run it again: no job is counted twice."});
    }
    const auto written =
        call.output.format == "text" ? output->write_text(importer.text()) : output->write(importer.table());
    return written && importer.needs_another_dump() ? exit_failure : exit_status(written);
}

}  // namespace sjoule
