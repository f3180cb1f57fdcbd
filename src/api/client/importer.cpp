#include "api/client/importer.hpp"

#include "api/client/hub_client.hpp"
#include "api/http/history_routes.hpp"
#include "core/system/clock.hpp"
#include "core/system/log.hpp"
#include "output/terminal/progress.hpp"
#include "slurm/sacct/accounted_codec.hpp"

namespace sjoule {
namespace {

// The hub's one writer takes a request at a time, and agents wait for it meanwhile.
constexpr std::size_t most_jobs_in_a_request = 2000;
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

    [[nodiscard]] const ImportCounts& counts() const { return counts_; }

private:
    bool takes(const AccountedJob& job, const Period& period) {
        if (!is_importable(job)) {
            ++counts_[state_of(job) == JobState::pending ? "waiting" : "without_times"];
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
    ImportCounts counts_;
};

Result<> import_all(const DumpChoice& dump, const Period& period, const Settings& settings, Importer& importer) {
    DumpOptions options;
    options.most_steps_kept = most_listed_steps;
    options.is_for_store = true;
    SacctQuestion question;
    question.cluster = dump.cluster;
    question.all_users = true;
    const auto load_and_send = [&](const Period& wanted) {
        return load_accounting(dump, question, options, settings).and_then([&](AccountedHistory history) -> Result<> {
            if (settings.slurm.cluster.empty() && has_several_clusters(history, {})) {
                return fail(
                    "the dump has the jobs of several clusters. Set slurm.cluster to the hub's, or import only its "
                    "rows.");
            }
            if (!dump.file.empty()) add_node_sizes(history, dump.cluster, settings);
            return importer.send(history, wanted);
        });
    };
    if (!dump.file.empty()) return load_and_send(period);

    const WallTime end = period.until.value_or(wall_now() + 1s);
    for (WallTime from = period.since.value_or(end - usual_reach); from < end; from += period_of_one_call) {
        question.since = from;
        question.until = std::min(end, from + period_of_one_call);
        if (auto sent = load_and_send({}); !sent) return sent;
    }
    return {};
}

}  // namespace

Result<ImportCounts> import_jobs(const DumpChoice& dump, const Period& period, const Settings& settings) {
    Importer importer{settings};
    if (const auto allowed = importer.check(); !allowed) return fail(allowed.error());
    const auto imported = import_all(dump, period, settings, importer);
    if (imported) return importer.counts();
    log_line(imported.error().message);
    return fail("the import stopped there. Run it again: no job is counted twice.");
}

}  // namespace sjoule
