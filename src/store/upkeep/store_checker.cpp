#include "store/upkeep/store_checker.hpp"

#include <fmt/core.h>

#include "core/model/timestamp.hpp"
#include "core/system/clock.hpp"

namespace sjoule {
namespace {

constexpr Duration pause_between_checks = 24h;
// The store's log cannot be emptied while a transaction reads.
constexpr int records_in_a_check = 10'000;
// Damage for which an admin has not restored a backup in this time has been accepted.
constexpr std::chrono::days damage_is_recent_for{7};
constexpr const char* store_check_name = "hub's store";

// A site may run `sjoule doctor` as root on every node. A large store is then read for a twentieth of the time at most.
Duration rest_after_check(Duration took) { return took < 2s ? Duration{} : 19 * took; }

}  // namespace

StoreChecker::StoreChecker(std::string path, WriteQueue& writer)
    : path_{std::move(path)}, writer_{writer}, thread_{[this] { serve(); }} {}

StoreChecker::~StoreChecker() {
    {
        const std::scoped_lock lock{mutex_};
        stopping_ = true;
    }
    changed_.notify_all();
    thread_.join();
}

void StoreChecker::check_again(Duration patience) {
    std::unique_lock lock{mutex_};
    is_asked_ = true;
    changed_.notify_all();
    if (rested_at_ < mono_now() + patience)
        changed_.wait_for(lock, patience, [this, before = begun_] { return ended_ > before; });
}

std::optional<StoreCheck> StoreChecker::last_check() const {
    const std::scoped_lock lock{mutex_};
    return last_;
}

void StoreChecker::serve() {
    std::unique_lock lock{mutex_};
    while (true) {
        changed_.wait_for(lock, pause_between_checks, [this] { return stopping_ || is_asked_; });
        if (changed_.wait_for(lock, rested_at_ - mono_now(), [this] { return stopping_.load(); })) return;
        is_asked_ = false;
        ++begun_;
        lock.unlock();
        const MonoTime start = mono_now();
        const auto checked = check();
        if (stopping_) return;
        const Text fault = checked ? *checked : checked.error().message;
        if (fault) {
            fault_.fault("the store failed its check: " + *fault + ". Run: sjoule doctor");
        } else {
            fault_.recovered("the store passes its check again");
        }
        lock.lock();
        rested_at_ = mono_now() + rest_after_check(mono_now() - start);
        last_ = {wall_now(), fault};
        ++ended_;
        changed_.notify_all();
    }
}

Result<Text> StoreChecker::check() {
    // A new connection has no pages in its cache that could hide what the disk now holds.
    auto store = Store::open_to_read(path_);
    if (!store) return fail(store.error());
    store->abandon_when(stopping_);
    auto fault = store->check_structure();
    for (const RecordKind kind : record_kinds) {
        for (std::optional from = std::numeric_limits<std::int64_t>::min(); from && !stopping_;) {
            const auto read = store->read(
                [&](const StoreReader& reader) { from = reader.check_records(kind, *from, records_in_a_check); });
            // The writer logs a failure, and the next check finds the same records.
            if (const Damages found = store->take_damage(); !found.empty())
                std::ignore = writer_.submit_and_wait([&](StoreWriter& writer) { writer.set_aside(found); });
            if (read) continue;
            if (fault && !*fault) fault = fail(read.error());
            break;
        }
    }
    return fault;
}

Findings judge_store(const std::optional<StoreCheck>& check, const Result<Damages>& set_aside, bool names_jobs,
                     WallTime now) {
    Findings findings;
    Text fault = check ? check->fault : Text{};
    if (!fault && !set_aside) fault = set_aside.error().message;
    if (fault) {
        findings.push_back(Finding::problem(store_check_name, "it failed its check: " + *fault,
                                            "Check its disk. Then stop the hub, and run: sjoule-hub restore FILE"));
    } else if (check) {
        findings.push_back(
            Finding::ok(store_check_name, "its structure was sound at " + format_timestamp(check->ended)));
    } else {
        findings.push_back(Finding::note(store_check_name, "the hub has yet to finish its first check"));
    }
    Damages recent;
    Damages accepted;
    Damages replaced;
    for (const Damage& damage : set_aside.value_or(Damages{})) {
        const bool is_recent = now - damage.set_aside.value_or(now) < damage_is_recent_for;
        if (!damage.is_replaced) (is_recent ? recent : accepted).insert(damage);
        if (damage.is_replaced && is_recent) replaced.insert(damage);
    }
    const auto list = [&](const Damages& all) {
        return names_jobs ? list_damage(all)
                          : fmt::format("{} in all, which an admin's sjoule doctor names", all.size());
    };
    if (!recent.empty()) {
        findings.push_back(Finding::problem(
            store_check_name, "damaged records were set aside: " + list(recent),
            "Check its disk. The hub goes on without them, and this becomes a note after 7 days. To get them back, "
            "restore an earlier backup, or run sjoule import for accounting records."));
    }
    if (!accepted.empty())
        findings.push_back(
            Finding::note(store_check_name, "damaged records were set aside over 7 days ago: " + list(accepted)));
    if (!replaced.empty())
        findings.push_back(
            Finding::note(store_check_name, "damaged records were replaced by whole ones: " + list(replaced)));
    return findings;
}

}  // namespace sjoule
