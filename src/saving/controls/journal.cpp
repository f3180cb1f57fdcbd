// A journal is text, so that an admin can restore it by hand. Between its first and last lines, each line has these
// fields with tabs between them: control, device, target, original, current, pending or "-", and the written values.
#include "saving/controls/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <thread>

#include "core/model/text.hpp"
#include "core/system/file.hpp"

namespace sjoule {
namespace {

constexpr std::string_view journal_first_line = "sjoule saving journal 1\n";
constexpr std::string_view journal_last_line = "end\n";
constexpr auto longest_lock_wait = 5s;

std::optional<std::int64_t> parse_setting_value(std::string_view text) {
    const auto value = parse_integer<std::int64_t>(text);
    return value && *value > 0 ? value : std::nullopt;
}

std::optional<JournalEntry> parse_journal_entry(std::string_view line) {
    const auto fields = split(line, '\t');
    if (fields.size() != 7) return std::nullopt;
    const Control* control = control_named(fields[0]);
    const auto original = parse_setting_value(fields[3]);
    const auto current = parse_setting_value(fields[4]);
    const auto pending = parse_setting_value(fields[5]);
    if (control == nullptr || !original || !current || (!pending && fields[5] != "-")) return std::nullopt;
    if (!fields[2].ends_with(control->file_name)) return std::nullopt;
    JournalEntry entry{{control, std::string{fields[1]}, std::string{fields[2]}}, *original, *current, pending, {}};
    for (const auto word : words(fields[6])) {
        const auto value = parse_setting_value(word);
        if (!value) return std::nullopt;
        entry.written.insert(*value);
    }
    return entry;
}

std::optional<std::vector<JournalEntry>> parse_journal(std::string_view text) {
    if (!text.starts_with(journal_first_line) || !text.ends_with(journal_last_line)) return std::nullopt;
    text.remove_prefix(journal_first_line.size());
    text.remove_suffix(journal_last_line.size());
    if (!text.ends_with('\n')) return std::nullopt;
    text.remove_suffix(1);
    std::vector<JournalEntry> entries;
    for (const auto line : split(text, '\n')) {
        auto entry = parse_journal_entry(line);
        if (!entry) return std::nullopt;
        entries.push_back(std::move(*entry));
    }
    return entries;
}

}  // namespace

bool JournalEntry::is_ours(std::int64_t value) const {
    if (value == original) return false;
    // A driver may have rounded a value that we did not live to read back.
    constexpr std::int64_t parts = 50;
    return written.contains(value) || (pending && value > 0 && std::abs(value - *pending) <= *pending / parts);
}

JournalEntry* Journal::find(const DeviceSetting& setting) {
    const auto found = std::ranges::find(entries, setting, &JournalEntry::setting);
    return found != entries.end() ? &*found : nullptr;
}

std::vector<RawJobId> jobs_with_journal(const std::string& run_dir) {
    std::vector<RawJobId> jobs;
    for (const std::string& name : list_folder(journal_folder(run_dir))) {
        if (const auto job = parse_integer<RawJobId>(name)) jobs.push_back(*job);
    }
    return jobs;
}

Result<Journal> read_journal(const std::string& run_dir, RawJobId job) {
    const std::string path = journal_path(run_dir, job);
    const auto text = read_file(path);
    if (!text && is_absent(path)) return Journal{job, {}};
    if (!text) return fail(text.error());
    auto entries = parse_journal(*text);
    if (entries) return Journal{job, std::move(*entries)};
    return fail(
        fmt::format("{} is damaged or from a later release, so the settings of job {} cannot be restored. "
                    "Check this node's clocks and power limits, and then delete that file",
                    path, job));
}

Result<Descriptor> lock_journals(const std::string& run_dir) {
    const std::string folder = journal_folder(run_dir);
    if (auto made = make_folders(folder, 0755); !made) return fail(made.error());
    // Only its owner can open it, so no user can hold the lock.
    const std::string path = folder + ".lock";
    Descriptor file{open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)};
    if (!file) return fail(system_error("cannot open " + path));
    const MonoTime deadline = mono_now() + longest_lock_wait;
    while (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK) return fail(system_error("cannot lock " + path));
        if (mono_now() > deadline) {
            return fail(fmt::format("another sjouled has held {} for {} s. It may be waiting for a GPU's driver", path,
                                    longest_lock_wait.count()));
        }
        std::this_thread::sleep_for(2ms);
    }
    // A process that died while it wrote a journal leaves its draft.
    for (const std::string& name : list_folder(folder)) {
        if (name.ends_with(".draft")) unlink(fmt::format("{}/{}", folder, name).c_str());
    }
    return file;
}

// It needs no fsync, because the settings do not outlive the kernel either.
Result<> write_journal(const std::string& run_dir, const Journal& journal) {
    std::string text{journal_first_line};
    for (const JournalEntry& entry : journal.entries) {
        text += fmt::format("{}\t{}\t{}\t{}\t{}\t{}\t{}\n", entry.setting.control->name, entry.setting.device,
                            entry.setting.target, entry.original, entry.current,
                            entry.pending ? std::to_string(*entry.pending) : "-", fmt::join(entry.written, " "));
    }
    text += journal_last_line;
    const std::string path = journal_path(run_dir, journal.job);
    if (!parse_journal(text))
        return fail("cannot write " + path + ": a device has a name or value that it cannot hold");
    return replace_file(path, text, 0644);
}

Result<> remove_journal(const std::string& run_dir, RawJobId job) {
    const std::string path = journal_path(run_dir, job);
    if (unlink(path.c_str()) != 0 && errno != ENOENT) return fail(system_error("cannot delete " + path));
    return {};
}

}  // namespace sjoule
