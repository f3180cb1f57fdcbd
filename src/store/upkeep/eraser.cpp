#include "store/upkeep/eraser.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"

namespace sjoule {
namespace {

// Agents' batches wait for the writer meanwhile.
constexpr std::size_t most_erased_in_a_commit = 500;
constexpr int most_journals_in_a_commit = 20;
// The daily check of a large store, or its backup, can read for this long.
constexpr Duration longest_wait_for_readers = 30min;

std::int64_t size_of_file(const std::string& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 ? status.st_size : 0;
}

// SQLite builds the new store in a temporary file, and then copies all of it through the log.
Text lack_of_room(const std::string& path, std::int64_t store_bytes) {
    struct statvfs disk{};
    if (statvfs(parent_of(path).c_str(), &disk) != 0) return std::nullopt;
    const auto free_bytes = static_cast<std::int64_t>(disk.f_bavail * disk.f_frsize);
    const std::int64_t needed_bytes = 2 * store_bytes + store_bytes / 10;
    if (free_bytes >= needed_bytes) return std::nullopt;
    return fmt::format("the hub needs {} free in {} to rewrite its store, and has {}. Make room there.",
                       format_bytes(needed_bytes), parent_of(path), format_bytes(free_bytes));
}

// Their reports, the site's policy and the restoring of their time limits all need their owner.
Text unended_jobs_of(const Person& person, const std::vector<SlurmJob>& queue) {
    constexpr std::size_t most_listed = 10;
    std::vector<std::string> ids;
    std::int64_t count = 0;
    for (const SlurmJob& job : queue) {
        if (is_final(job.state) || !person.owns(owner_of(job))) continue;
        ++count;
        if (ids.size() < most_listed) add_once(ids, to_string(id_of(job)));
    }
    if (count == 0) return std::nullopt;
    return fmt::format("{} has {} running or waiting: {}{}. Wait for the end, or use scancel.", person.login,
                       counted(count, "job"), fmt::join(ids, ", "), count > std::ssize(ids) ? " and more" : "");
}

}  // namespace

Eraser::Eraser(std::string path, WriteQueue& writer, AskQueue ask_queue, LoginLookup host)
    : path_{std::move(path)}, writer_{writer}, ask_queue_{std::move(ask_queue)}, host_{std::move(host)} {}

Findings Eraser::health(const StoreReader& store) const {
    if (is_busy_ || !store.has_unfinished_erasure()) return {};
    return {Finding::problem("hub's store", "an erasure was interrupted, so the store may still name that person",
                             "Run sjoule erase LOGIN --yes again.")};
}

Result<> Eraser::read(const std::function<void(const StoreReader&)>& work) {
    return Store::open_to_read(path_).and_then([&](Store store) {
        store.abandon_when(stopping_);
        return store.read(work);
    });
}

Result<> Eraser::write(const std::function<void(StoreWriter&)>& work) {
    return stopping_ ? fail("the hub is stopping") : writer_.submit_and_wait(work);
}

Result<ErasureReport> Eraser::erase(const ErasureRequest& request) {
    if (is_busy_.exchange(true)) return fail("the hub is busy with another erasure. Try again when that is done.");
    const std::unique_ptr<std::atomic<bool>, void (*)(std::atomic<bool>*)> turn{
        &is_busy_, [](std::atomic<bool>* flag) { *flag = false; }};
    ErasureReport report{
        {request.login, std::min(request.now, request.until.value_or(request.now)), request.until.has_value()}};
    Person& person = report.person;
    const auto found = read([&](const StoreReader& store) {
        store.find_uids(person, host_);
        report.records = store.records_of(person);
        report.earlier = store.erasure_of(person.login);
    });
    if (!found) return fail(found.error());
    report.store_bytes = size_of_file(path_) + size_of_file(path_ + "-wal");
    if (!report.has_work()) return report;
    const auto obstacle = obstacle_to(report);
    if (!obstacle) return fail(obstacle.error());
    report.obstacle = *obstacle;
    if (report.obstacle || request.is_dry_run) return report;

    // From the first of these commits on, whatever arrives of the person is stored without their texts.
    return write([&](StoreWriter& store) { store.begin_erasure(person); })
        .and_then([&] { return erase_all_jobs(person, report.records.keys); })
        .and_then([&] { return erase_batches(person); })
        .and_then([&] { return write([&](StoreWriter& store) { store.erase_mentions(person); }); })
        .and_then([&] { return rewrite_files(); })
        .and_then([&] { return write([&](StoreWriter& store) { store.finish_erasure(person.login); }); })
        .map([&] { return std::move(report); })
        .map_error([](const Error& error) {
            return Error{error.message + ". The erasure is not finished. Run the same command again."};
        });
}

// The hub's last look at the queue lacks the newest jobs, and has some that have ended. It serves if Slurm is down.
Result<Text> Eraser::obstacle_to(const ErasureReport& report) {
    if (Text lack = lack_of_room(path_, report.store_bytes)) return lack;
    if (const auto queue = ask_queue_()) return unended_jobs_of(report.person, *queue);
    std::vector<SlurmJob> known;
    return read([&](const StoreReader& store) {
               for (const JobKey key : report.records.keys) {
                   if (key <= 0) continue;
                   std::vector<SlurmJob> attempts = store.slurm_jobs(static_cast<RawJobId>(key));
                   if (!attempts.empty() && !is_final(attempts.back().state)) known.push_back(attempts.back());
               }
           })
        .map([&] {
            const Text unended = unended_jobs_of(report.person, known);
            return unended ? Text{"Slurm does not answer. At the hub's last look, " + *unended} : Text{};
        });
}

// More may have come between the search and the start of the erasure. So it ends only when a new search finds nothing.
Result<> Eraser::erase_all_jobs(const Person& person, std::set<JobKey> keys) {
    constexpr int most_searches = 5;
    for (int search = 0; search < most_searches; ++search) {
        auto done = erase_jobs(person, keys).and_then([&] {
            return read([&](const StoreReader& store) { keys = store.records_of(person).keys; });
        });
        if (!done || keys.empty()) return done;
    }
    return fail("new jobs of this person keep coming");
}

Result<> Eraser::erase_jobs(const Person& person, const std::set<JobKey>& keys) {
    Result<> done;
    for (auto next = keys.begin(); done && next != keys.end();) {
        done = write([&, first = next](StoreWriter& store) {
            next = first;
            for (std::size_t records = 0; next != keys.end() && records < most_erased_in_a_commit; ++next)
                records += store.erase_job(*next, person) + 1;
        });
    }
    return done;
}

// A batch has other people's jobs too. Packing keeps its points, and nothing else.
Result<> Eraser::erase_batches(const Person& person) {
    std::set<std::string> nodes;
    Result<> done = read([&](const StoreReader& store) { nodes = store.nodes_with_batches_of(person); });
    for (auto next = nodes.begin(); done && next != nodes.end();) {
        done = write([&, first = next](StoreWriter& store) {
            next = first;
            for (int packed = 0; next != nodes.end() && packed < most_journals_in_a_commit; ++next, ++packed)
                store.pack_journal(*next);
        });
    }
    return done;
}

Result<> Eraser::rewrite_files() {
    if (auto rewritten = writer_.run_alone([&](Store& store) { return store.rewrite_file(stopping_); }); !rewritten)
        return rewritten;
    // Until the log has been moved into the file, both still have the old pages.
    for (const MonoTime deadline = mono_now() + longest_wait_for_readers; mono_now() < deadline;) {
        bool is_empty = false;
        auto tried = writer_.run_alone(
            [&](Store& store) { return store.empty_log().map([&](bool emptied) { is_empty = emptied; }); });
        if (!tried || is_empty) return tried;
        if (stopping_) return fail("the hub is stopping");
        std::this_thread::sleep_for(1s);
    }
    return fail("a program has been reading the store for 30 minutes, so its old pages cannot be removed");
}

}  // namespace sjoule
