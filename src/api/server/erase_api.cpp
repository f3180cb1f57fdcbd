#include <fmt/format.h>

#include "api/server/handlers.hpp"
#include "core/model/erased.hpp"
#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"

namespace sjoule {
namespace {

Cell list_cell(const auto& items) { return items.empty() ? Cell{} : Cell{fmt::format("{}", fmt::join(items, ", "))}; }

Cell moment_cell(std::optional<WallTime> time) { return time ? Cell{format_timestamp(*time)} : Cell{}; }

// `sjoule-hub restore` leaves these.
std::vector<std::string> stores_set_aside(const std::string& store) {
    std::vector<std::string> paths;
    const std::string prefix = store.substr(store.rfind('/') + 1) + ".replaced-";
    for (const std::string& name : list_folder(parent_of(store))) {
        if (name.starts_with(prefix)) paths.push_back(parent_of(store) + "/" + name);
    }
    return paths;
}

std::string state_of_erasure(const ErasureReport& report, bool is_dry_run) {
    if (!report.has_work()) return "already-erased";
    if (!is_dry_run) return "erased";
    return report.earlier == ErasureState::unfinished ? "unfinished" : "planned";
}

Table erasure_table(const ErasureReport& report, bool is_dry_run, const std::string& store) {
    std::set<std::uint32_t> uids;
    for (const UidTenure& tenure : report.person.uids) uids.insert(tenure.uid);
    const PersonRecords& records = report.records;
    return {{"login", "state", "jobs", "first", "last", "accounts", "uids", "other_logins", "other_mentions",
             "store_bytes", "replaced_stores", "obstacle"},
            {cells_of(report.person.login, state_of_erasure(report, is_dry_run), records.jobs,
                      moment_cell(records.first), moment_cell(records.last), list_cell(records.accounts),
                      list_cell(uids), list_cell(report.person.other_logins), records.other_mentions,
                      report.store_bytes, list_cell(stores_set_aside(store)), report.obstacle)}};
}

std::string unknown_person(const Person& person) {
    if (!person.other_logins.empty()) {
        return fmt::format(
            "the hub has no job that is surely {0}'s, since the same uid belongs to {1} too. Name that login if it is "
            "the same person. Otherwise name the uid, and give --until the day on which it changed hands.",
            person.login, fmt::join(person.other_logins, ", "));
    }
    return fmt::format(
        "the hub has no record of {}, so nothing was changed. Check the spelling with: sjoule usage --by user --since "
        "2000-01-01. If the hub knows the jobs only by a uid, name that number.",
        person.login);
}

}  // namespace

HttpResult<HttpReply> post_erase(const RequestContext& request) {
    const HttpRequest& http = request.http;
    ErasureRequest erasure{http.argument("login").value_or(""), wall_now()};
    const std::string& login = erasure.login;
    if (login.empty() || login == erased_user || printable(login) != login)
        return http_error(bad_request, "name the login or the uid of the person to erase.");
    const auto until = http.argument("until");
    if (until) erasure.until = parse_timestamp(*until);
    if (until && !erasure.until) return http_error(bad_request, "until must be a time such as 2026-01-31T14:00:00Z");
    erasure.is_dry_run = http.argument("yes") != "1";
    // Slurm's times are whole seconds. Only at the start of a second can its earlier jobs be told from its later ones.
    erasure.now = std::chrono::ceil<std::chrono::seconds>(erasure.now);
    if (!erasure.is_dry_run) std::this_thread::sleep_for(erasure.now - wall_now());

    const auto report = request.hub.queries.eraser().erase(erasure);
    if (!report) return http_error(unavailable, report.error().message);
    if (report->is_unknown()) return http_error(not_found, unknown_person(report->person));
    if (!erasure.is_dry_run && report->obstacle)
        return http_error(conflict, "nothing was erased: " + *report->obstacle);
    if (!erasure.is_dry_run && report->has_work()) {
        // A session is a uid's, and would show the jobs of whoever gets that uid next.
        for (const UidTenure& tenure : report->person.uids) request.hub.sign_ins.end_all_of(tenure.uid);
        const std::string admin = request.viewer.login == login ? "an admin" : request.viewer.name();
        log_line(fmt::format("{} erased a person with {}", admin, counted(report->records.jobs, "job")));
    }
    return as_json(erasure_table(*report, erasure.is_dry_run, request.hub.settings.hub.store));
}

}  // namespace sjoule
