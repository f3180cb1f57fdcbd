#include "saving/controls/node_controls.hpp"

#include <fmt/format.h>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "saving/controls/journal_path.hpp"
#include "saving/controls/restore.hpp"

namespace sjoule {
namespace {

struct SettingState {
    DeviceSetting setting;
    std::int64_t present = 0;
    std::int64_t original = 0;
    Scale scale;

    [[nodiscard]] std::int64_t value_for(double level) const { return scale.step_for(level).value_or(original); }
};

Result<> check_level(double level) {
    if (level > 0 && level <= 1) return {};
    return fail(fmt::format("a level must be above 0 and at most 1, and {} is not", level));
}

// A damaged journal stops every job, since it may name any device.
Result<std::vector<Journal>> read_all_journals(const std::string& run_dir) {
    std::vector<Journal> journals;
    for (const RawJobId job : jobs_with_journal(run_dir)) {
        auto journal = read_journal(run_dir, job);
        if (!journal) return fail(journal.error());
        journals.push_back(std::move(*journal));
    }
    return journals;
}

// A value that we wrote is never taken for an original.
Result<std::vector<SettingState>> read_states(DeviceAccess& access, const std::vector<DeviceSetting>& settings) {
    auto journals = read_all_journals(access.paths().run_dir);
    if (!journals) return fail(journals.error());
    std::vector<SettingState> states;
    states.reserve(settings.size());
    for (const DeviceSetting& setting : settings) {
        const auto present = setting.control->read(access, setting.target);
        if (!present) return fail(present.error());
        std::int64_t original = *present;
        for (Journal& journal : *journals) {
            const JournalEntry* entry = journal.find(setting);
            if (entry != nullptr && entry->is_ours(*present)) original = entry->original;
        }
        auto scale = setting.control->scale(access, setting.target, original);
        if (!scale) return fail(scale.error());
        if (scale->steps.empty()) {
            return fail(fmt::format("{} is at {}, and its driver or its minimum setting allows nothing lower",
                                    setting.device, setting.control->format(original)));
        }
        states.push_back({setting, *present, original, std::move(*scale)});
    }
    return states;
}

Result<std::vector<SettingState>> inspect_devices(const ControlPaths& paths, ControlKind kind,
                                                  const HeldDevices& devices, double level) {
    if (auto valid = check_level(level); !valid) return fail(valid.error());
    DeviceAccess access{paths};
    return list_settings(access, kind, devices).and_then([&](const auto& found) { return read_states(access, found); });
}

Result<> restore_earlier_holders(DeviceAccess& access, RawJobId job, const std::vector<DeviceSetting>& settings) {
    const auto journals = read_all_journals(access.paths().run_dir);
    if (!journals) return fail(journals.error());
    const auto is_wanted = [&](const JournalEntry& entry) {
        return std::ranges::find(settings, entry.setting.device, &DeviceSetting::device) != settings.end();
    };
    for (const Journal& journal : *journals) {
        if (journal.job == job || std::ranges::none_of(journal.entries, is_wanted)) continue;
        if (auto restored = restore_job(access, journal.job, true); !restored) return restored;
    }
    return {};
}

Error changed_by_another(const JournalEntry& entry, std::int64_t present) {
    const Control& control = *entry.setting.control;
    return {fmt::format("somebody else has changed {} from {} to {}, so sjoule leaves it alone", entry.setting.device,
                        control.format(entry.current), control.format(present))};
}

void settle_entry(JournalEntry& entry, std::int64_t value) {
    entry.current = value;
    entry.pending.reset();
}

// After a failure, the settings that were already written go back to what they were before this call.
Result<> write_pending(DeviceAccess& access, const std::vector<JournalEntry*>& changes) {
    for (std::size_t i = 0; i < changes.size(); ++i) {
        auto written = write_and_check(access, changes[i]->setting, changes[i]->pending.value_or(changes[i]->current));
        if (written) continue;
        for (std::size_t undone = 0; undone < changes.size(); ++undone) {
            JournalEntry& entry = *changes[undone];
            if (undone > i || write_and_check(access, entry.setting, entry.current)) entry.pending.reset();
        }
        return written;
    }
    for (JournalEntry* entry : changes) settle_entry(*entry, entry->pending.value_or(entry->current));
    return {};
}

Result<> lower_settings(DeviceAccess& access, Journal& journal, const std::vector<DeviceSetting>& settings,
                        double level) {
    const auto states = read_states(access, settings);
    if (!states) return fail(states.error());
    // The pointers in `changes` must stay good.
    journal.entries.reserve(journal.entries.size() + states->size());
    std::vector<JournalEntry*> changes;
    for (const SettingState& state : *states) {
        JournalEntry* entry = journal.find(state.setting);
        if (entry != nullptr && !entry->is_expected(state.present)) {
            return fail(changed_by_another(*entry, state.present));
        }
        const std::int64_t value = state.value_for(level);
        if (value == state.present && (entry == nullptr || !entry->pending)) continue;
        if (entry == nullptr)
            entry = &journal.entries.emplace_back(JournalEntry{state.setting, state.original, 0, {}, {}});
        entry->current = state.present;
        entry->pending = value;
        if (value != entry->original) entry->written.insert(value);
        changes.push_back(entry);
    }
    if (changes.empty()) return {};
    if (auto recorded = write_journal(access.paths().run_dir, journal); !recorded) return recorded;
    auto written = write_pending(access, changes);
    // If this fails, the journal from before the writes stays, and that is enough to restore them.
    std::ignore = write_journal(access.paths().run_dir, journal);
    return written;
}

// It works from the journal alone, so that a device which can no longer be lowered still gets its original.
Result<> return_to_full_speed(DeviceAccess& access, Journal& journal, ControlKind kind) {
    const auto is_of_kind = [&](const JournalEntry& entry) { return entry.setting.control->kind == kind; };
    if (std::ranges::none_of(journal.entries, is_of_kind)) return {};
    Failures failures;
    for (JournalEntry& entry : journal.entries) {
        if (!is_of_kind(entry)) continue;
        const auto value = put_back(access, entry);
        if (value && *value == entry.original) {
            settle_entry(entry, entry.original);
        } else {
            failures.add(value ? changed_by_another(entry, *value) : value.error());
        }
    }
    if (auto recorded = write_journal(access.paths().run_dir, journal); !recorded) failures.add(recorded.error());
    return failures.result();
}

}  // namespace

ControlPaths local_control_paths(const Settings& settings) {
    return {environment("SJOULE_SYSROOT").value_or(""), DiscoveryContext{}.nvml_library, settings.agent.run_dir};
}

Result<ControlRange> NodeControls::range(ControlKind kind, const HeldDevices& devices) const {
    return inspect_devices(paths_, kind, devices, 1).map([](const std::vector<SettingState>& states) {
        ControlRange range{0};
        for (const SettingState& state : states) {
            range.lowest_level = std::max(range.lowest_level, state.scale.level_of(state.scale.steps.front()));
        }
        return range;
    });
}

Result<std::string> NodeControls::describe(ControlKind kind, const HeldDevices& devices, double level) const {
    return inspect_devices(paths_, kind, devices, level).map([&](const std::vector<SettingState>& states) {
        std::vector<std::string> changes;
        for (const auto& [setting, present, original, scale] : states) {
            const auto step = scale.step_for(level);
            const std::string full = setting.control->format(scale.full);
            add_once(changes,
                     step ? fmt::format("{} from {} to {}", setting.device, full, setting.control->format(*step))
                          : fmt::format("{} at its full {}", setting.device, full));
        }
        return fmt::format("{}", fmt::join(changes, ", "));
    });
}

Result<double> NodeControls::rounded_level(ControlKind kind, const HeldDevices& devices, double level) const {
    return inspect_devices(paths_, kind, devices, level).map([&](const std::vector<SettingState>& states) {
        double lowest = 1;
        for (const SettingState& state : states) {
            if (const auto step = state.scale.step_for(level)) lowest = std::min(lowest, state.scale.level_of(*step));
        }
        return lowest;
    });
}

Result<> NodeControls::set(RawJobId job, ControlKind kind, const HeldDevices& devices, double level) {
    if (auto valid = check_level(level); !valid) return valid;
    // NVML can take seconds to close, so it is closed after the lock is released.
    DeviceAccess access{paths_};
    const auto lock = lock_journals(paths_.run_dir);
    if (!lock) return fail(lock.error());
    auto journal = read_journal(paths_.run_dir, job);
    if (!journal) return fail(journal.error());
    if (level >= 1) return return_to_full_speed(access, *journal, kind);
    const auto settings = list_settings(access, kind, devices);
    if (!settings) return fail(settings.error());
    if (auto restored = restore_earlier_holders(access, job, *settings); !restored) return restored;
    return lower_settings(access, *journal, *settings, level);
}

// Without the folder nothing was ever set, and a node that does not save gets no new file.
Result<> NodeControls::restore(RawJobId job, bool steps_may_run) {
    if (is_absent(journal_folder(paths_.run_dir))) return {};
    DeviceAccess access{paths_};
    const auto lock = lock_journals(paths_.run_dir);
    if (!lock) return fail(lock.error());
    return restore_job(access, job, !steps_may_run);
}

bool NodeControls::has_journal(RawJobId job) const { return !is_absent(journal_path(paths_.run_dir, job)); }

Result<> NodeControls::restore_all() {
    if (is_absent(journal_folder(paths_.run_dir))) return {};
    DeviceAccess access{paths_};
    const auto lock = lock_journals(paths_.run_dir);
    if (!lock) return fail(lock.error());
    std::vector<std::string> errors;
    for (const RawJobId job : jobs_with_journal(paths_.run_dir)) {
        if (auto restored = restore_job(access, job, false); !restored) errors.push_back(restored.error().message);
    }
    if (errors.empty()) return {};
    return fail(fmt::format("{}", fmt::join(errors, "; ")));
}

}  // namespace sjoule
