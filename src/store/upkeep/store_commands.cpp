#include "store/upkeep/store_commands.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "core/system/identity.hpp"
#include "core/system/log.hpp"
#include "policy/decision/wording.hpp"
#include "store/database/backup.hpp"

namespace sjoule {
namespace {

// Since the backup, a job may have been exempted, or its warning withdrawn.
void hold_back_policy(StoreWriter& store) {
    if (store.policy_pause()) return;
    PolicyRecord record{wall_now(), PolicyAction::pause};
    record.by = "sjoule-hub restore";
    record.evidence = "The store was restored from a backup, which lacks any later exemptions.";
    record.outcome = outcome_of_a_pause;
    store.add(record);
}

void warn_of_damage(const Damages& damage) {
    if (!damage.empty())
        log_line("warning: the store has damaged records, and so has this backup: " + list_damage(damage));
}

}  // namespace

Result<> run_as_hub_user(const HubSettings& hub, const std::string& own_folder) {
    const auto uid = uid_of_user(hub.user);
    if (uid == 0) return fail("hub.user is root, and the hub must not be. Make a login: useradd --system sjoule");
    if (geteuid() == 0) return become(login_of_user(hub.user), own_folder);
    if (uid != geteuid()) return fail("it must be started as hub.user (" + hub.user + "), or by root");
    return make_folders(own_folder, 0700);
}

Result<> back_up(const Settings& settings, const std::string& file) {
    return back_up_store(settings.hub.store, file).map([&](const Damages& damage) {
        log_line("backed up the store to " + file);
        warn_of_damage(damage);
    });
}

Result<> restore(const Settings& settings, const std::string& file) {
    const std::string& store = settings.hub.store;
    umask(0077);
    // Before root is given up, since the backup may be root's alone.
    const auto backup = open_backup(file);
    if (!backup) return fail(backup.error());
    if (auto changed = run_as_hub_user(settings.hub, parent_of(store)); !changed) return changed;
    const auto lock = lock_file(store + ".lock");
    if (!lock) return fail(lock.error().message + ". Stop the hub first.");
    return restore_store(*backup, store, settings.slurm.cluster, hold_back_policy).map([&](const Restored& restored) {
        const Text& aside = restored.aside;
        log_line("restored " + store + (aside ? ". The store that was there is now " + *aside : ""));
        if (!restored.had_checksum) {
            log_line(
                "warning: this backup has no checksum, as none from an earlier release has. Its structure and "
                "every record were checked, but a number that was changed in it may not show.");
        }
        warn_of_damage(restored.damage);
        log_line("the policy is paused. Start the hub, give any later exemptions again, and run: sjoule policy resume");
    });
}

}  // namespace sjoule
