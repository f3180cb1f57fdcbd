#include "measure/agent/handover.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "link/hooks/hook_notes.hpp"
#include "measure/spool/checkpoint_codec.hpp"
#include "measure/spool/sealed_file.hpp"

namespace sjoule {

Handover::Handover(const AgentSettings& settings)
    : settings_{settings},
      path_{settings.run_dir + "/checkpoint"},
      boot_id_{read_line("/proc/sys/kernel/random/boot_id")} {
    for (const std::string& name : list_folder(settings.run_dir)) {
        if (name.starts_with("checkpoint.") && name.ends_with(".draft"))
            unlink((settings.run_dir + "/" += name).c_str());
    }
    const auto file = read_file(path_);
    if (!file) return;
    const auto content = checkpoint_format.open(*file);
    if (auto checkpoint = content ? decode_checkpoint(*content) : fail("")) {
        left_ = std::move(*checkpoint);
    } else {
        log_line(path_ + " is damaged or from a later release, so running jobs are measured from their next step");
    }
}

const Checkpoint* Handover::resumable() const {
    const bool same = left_ && left_->boot_id == boot_id_ && left_->node == settings_.node;
    return same && left_->written <= mono_now() ? &*left_ : nullptr;
}

std::optional<std::string> Handover::last_batch() const { return left_ ? std::optional{left_->batch} : std::nullopt; }

MissedEvents Handover::missed_events() const {
    const auto file = read_file(settings_.run_dir + hook_notes_name);
    return file && left_ ? parse_hook_notes(*file, left_->written) : MissedEvents{};
}

void Handover::keep(std::string batch, SavedLedger ledger, const SlurmNode& node) {
    left_.reset();
    std::string encoded =
        encode(Checkpoint{boot_id_, settings_.node, mono_now(), std::move(batch), std::move(ledger), {}});
    node.save([&](const SavedJob& job) { add_to_checkpoint(encoded, job); });
    if (const auto written = replace_file(path_, checkpoint_format.seal(encoded), 0600)) {
        fault_.recovered("the checkpoint can be written again");
    } else {
        // An old one would have the next agent count again what this one has sent since.
        unlink(path_.c_str());
        fault_.fault(written.error().message + ". A restart would lose sight of running jobs meanwhile.");
    }
    const std::string notes = settings_.run_dir + hook_notes_name;
    const Descriptor emptied{open(notes.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600)};
}

}  // namespace sjoule
