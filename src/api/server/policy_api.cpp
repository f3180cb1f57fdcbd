#include "api/server/policy_api.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "api/json/policy_json.hpp"
#include "api/server/handlers.hpp"
#include "core/model/duration.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "core/system/clock.hpp"
#include "core/system/local_zone.hpp"
#include "policy/decision/wording.hpp"
#include "policy/records/judged_attempt.hpp"
#include "policy/records/policy_replay.hpp"
#include "policy/worker/notifications.hpp"
#include "settings/policy_settings.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_rows_on_a_page = 2000;
constexpr std::size_t most_thresholds = 20;

// False if it is there and cannot be read.
template <class T, class Parse>
bool take(const HttpRequest& http, const std::string& name, T& into, Parse parse) {
    const auto text = http.argument(name);
    const auto value = text ? parse(*text) : std::nullopt;
    if (value) into = *value;
    return !text || value;
}

HttpResult<std::vector<double>> thresholds_in(const std::string& list, const Policy& policy) {
    std::vector<double> thresholds;
    if (list.empty()) return thresholds;
    if (policy.rules.size() != 1 || policy.rules[0].criterion == Criterion::no_gpu)
        return http_error(bad_request,
                          "a range of thresholds is for one rule that has a threshold. Choose it with --rule NAME.");
    const bool is_watts = policy.rules[0].criterion == Criterion::gpu_watts;
    for (const std::string_view text : split(list, ',')) {
        const double value = parse_integer<double>(text).value_or(0);
        if (is_watts ? value >= 1 && value <= 5000 : value > 0 && value <= 1) thresholds.push_back(value);
    }
    if (thresholds.size() == split(list, ',').size() && thresholds.size() <= most_thresholds) return thresholds;
    return http_error(bad_request, fmt::format("give up to {} thresholds, each {}.", most_thresholds,
                                               is_watts ? "in watts" : "a share such as 0.1"));
}

}  // namespace

HttpResult<PolicyStatus> PolicyApi::status() {
    const Policy policy = rules_.policy();
    PolicyStatus status{policy.strictest_mode(), {}, {}, {}};
    for (const PolicyRule& rule : policy.rules) {
        const std::string start = rule.starts > wall_now() ? " from " + format_timestamp(*rule.starts) : "";
        status.rules.push_back(fmt::format("{} ({}{})", rule.name, policy_mode_names.at(index_of(rule.mode)), start));
    }
    for (const Finding& finding : rules_.health()) {
        if (finding.verdict == Verdict::problem) status.problems.push_back(finding.detail + " " + finding.remedy);
    }
    return queries_
        .scan([&](const JobSource&, const StoreReader& store) {
            const FreshReadings fresh{queries_.settled_until() - settings_.sampling.batch, settings_.sampling.interval};
            status.jobs = running_job_statuses(store, rules_.job_statuses(), settings_.site, fresh, figures_);
            if (store.policy_pause()) status.mode = std::min(status.mode, PolicyMode::noop);
        })
        .map([&] { return std::move(status); });
}

HttpResult<PolicyLogPage> PolicyApi::log(const HttpRequest& http, const Viewer& viewer) {
    PolicyLogQuery question;
    question.user = http.argument("user");
    if (!take(http, "job", question.id, parse_job_id) || !take(http, "since", question.since, parse_timestamp) ||
        !take(http, "until", question.until, parse_timestamp) ||
        !take(http, "after", question.before, parse_integer<std::int64_t>) ||
        !take(http, "limit", question.most, parse_integer<std::size_t>)) {
        return http_error(
            bad_request,
            "job is an id, since and until are times such as 2026-01-31T14:00:00Z, and limit and after are numbers.");
    }
    question.most = at_most(question.most, most_rows_on_a_page);
    PolicyLogPage page;
    return queries_
        .scan([&](const JobSource&, const StoreReader& store) { page = read_policy_log(store, question, viewer); })
        .map([&] { return std::move(page); });
}

HttpResult<HttpReply> PolicyApi::replay(const HttpRequest& http) {
    const auto file = http.argument("file");
    auto policy = file ? parse_policy({{*file, http.body}}) : rules_.policy();
    if (!policy) return http_error(bad_request, policy.error().message);
    if (const auto name = http.argument("rule"))
        std::erase_if(policy->rules, [&](const PolicyRule& rule) { return rule.name != *name; });
    if (policy->rules.empty())
        return http_error(bad_request, http.argument("rule")
                                           ? "no rule has that name."
                                           : "there is no rule to replay. Give --rules a file with a [[policy.rule]].");
    // A proposal is tried as if it had been in force.
    for (PolicyRule& rule : policy->rules) {
        if (rule.starts > wall_now()) rule.starts.reset();
    }
    const auto thresholds = thresholds_in(http.argument("thresholds").value_or(""), *policy);
    if (!thresholds) return tl::unexpected{thresholds.error()};
    ReplayQuery question{std::move(*policy),
                         *thresholds,
                         wall_now() - std::chrono::days{30},
                         wall_now(),
                         settings_.sampling.interval,
                         queries_.site().partitions,
                         local_time_zone()};
    WallTime whole_since;
    const auto read =
        queries_.read([&](const StoreReader& store) { whole_since = store.series_horizons().thinned_until; });
    question.since = std::max(question.since, whole_since);
    if (!take(http, "since", question.since, parse_timestamp) || !take(http, "until", question.until, parse_timestamp))
        return http_error(bad_request, not_a_period);
    question.since = std::max(question.since, WallTime{});
    if (read && question.since < whole_since) {
        return http_error(bad_request,
                          fmt::format("a replay needs whole series, and the hub has thinned those from before "
                                      "{0}. Give --since {0} or later.",
                                      format_timestamp(whole_since)));
    }
    const std::unique_lock turn{replaying_, std::try_to_lock};
    if (!turn) return http_error(unavailable, "the hub is busy with another replay. Try again when that is done.");
    const auto report = replay_history(
        question, [&](const auto& work) { return stopping_ ? fail("the hub is stopping") : queries_.read(work); },
        [&](double share) { replay_share_ = share; });
    replay_share_ = NAN;
    if (!report) return http_error(unavailable, report.error().message);
    return as_json(*report);
}

HttpReply PolicyApi::replay_progress() const {
    const double share = replay_share_;
    return as_json(Table{{"done"}, {{std::isnan(share) ? Cell{} : Cell{rounded(share, 3)}}}});
}

// One of those that the id names.
HttpResult<Attempt> PolicyApi::unended_attempt(const HttpRequest& http, bool must_run) {
    const auto id = parse_job_id(http.argument("job").value_or(""));
    if (!id) return http_error(bad_request, not_a_job_id);
    std::vector<Attempt> found;
    const auto read = queries_.read([&](const StoreReader& store) { found = unended_attempts(store, *id, must_run); });
    if (!read) return http_error(unavailable, read.error().message);
    if (found.empty())
        return http_error(not_found, fmt::format("job {} is not {}, as far as the hub has heard from Slurm.",
                                                 to_string(*id), must_run ? "running" : "running or waiting"));
    if (must_run && id->kind == JobId::Kind::plain && found.size() > 1 &&
        id_of(*found[0].slurm).kind == JobId::Kind::array_task)
        return http_error(bad_request, fmt::format("job {} is an array. Name one of its tasks, such as {}.", id->number,
                                                   to_string(id_of(*found[0].slurm))));
    found[0].slurm = with_login(*found[0].slurm);
    return std::move(found[0]);
}

HttpResult<PolicyRecord> PolicyApi::notify(const HttpRequest& http, PolicyRecord record) {
    const auto attempt = unended_attempt(http, true);
    if (!attempt) return tl::unexpected{attempt.error()};
    const JobPolicyStatus figures = figures_of(*attempt, settings_.site);
    record.name_job(*attempt->slurm);
    record.rule = "by-hand";
    record.evidence =
        evidence_by_hand(figures, *attempt, settings_.site) + (record.evidence ? " " + *record.evidence : "");
    record.outcome = "This message cancels nothing.";
    if (figures.gpu_mean_watts) {
        record.measured = figures.gpu_mean_watts;
        record.threshold = settings_.site.gpu_threshold_watts;
        record.unit = "W";
    }
    PolicyRule kind;
    kind.criterion = figures.gpus > 0 ? Criterion::gpu_watts : Criterion::cpu_use;
    const MailSettings mail = rules_.policy().mail;
    const auto sent =
        send_email(mail, record.user.value_or(""),
                   warning_email({{record, attempt->identity.name, remedy_of(kind)}}, mail, settings_.slurm.cluster));
    if (!sent) return http_error(unavailable, sent.error().message + ". Check [mail] on the hub's host.");
    return record;
}

HttpResult<PolicyRecord> PolicyApi::exempt(const HttpRequest& http, PolicyRecord record) {
    const auto length = parse_duration(http.argument("for").value_or(""));
    if (!length || *length > std::chrono::days{366})
        return http_error(bad_request, "for must be a duration of up to 366d, such as 4h.");
    return unended_attempt(http, false).map([&](const Attempt& attempt) {
        record.name_job(*attempt.slurm);
        record.job = to_string(*parse_job_id(*http.argument("job")));
        record.until = record.time + *length;
        record.outcome = *length > 0s ? fmt::format("It is exempt from every rule until {}.",
                                                    format_deadline(*record.until, local_time_zone()))
                                      : "Its exemption has ended.";
        return record;
    });
}

HttpResult<HttpReply> PolicyApi::act(PolicyAction action, const HttpRequest& http, const Viewer& viewer) {
    HttpResult<PolicyRecord> record = PolicyRecord{wall_now(), action};
    record->by = viewer.name();
    if (const auto message = http.argument("message")) record->evidence = printable(*message);
    if (action == PolicyAction::pause) record->outcome = outcome_of_a_pause;
    if (action == PolicyAction::resume)
        record->outcome = "The policy is in force. A job that was spared meanwhile is warned anew.";
    if (action == PolicyAction::warn) record = notify(http, *record);
    if (action == PolicyAction::exempt) record = exempt(http, *record);
    if (!record) return tl::unexpected{record.error()};
    const auto written = writer_.submit_and_wait([&](StoreWriter& store) {
        if (action == PolicyAction::resume && store.policy_pause()) store.forget_contacts(Contact::cancelled);
        store.add(*record);
    });
    if (!written) return http_error(unavailable, cannot_write_store);
    if (const auto called = call_webhook(rules_.policy().mail, settings_.slurm.cluster, {*record}); !called)
        log_line(called.error().message);
    return as_json(PolicyLogPage{{*record}, {}});
}

HttpResult<HttpReply> get_policy_status(const RequestContext& request) {
    return request.hub.policy.status().map(as_json);
}

HttpResult<HttpReply> get_policy_log(const RequestContext& request) {
    return request.hub.policy.log(request.http, request.viewer).map(as_json);
}

HttpResult<HttpReply> get_policy_progress(const RequestContext& request) {
    return request.hub.policy.replay_progress();
}

HttpResult<HttpReply> post_policy_replay(const RequestContext& request) {
    return request.hub.policy.replay(request.http);
}

}  // namespace sjoule
