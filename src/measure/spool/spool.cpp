#include "measure/spool/spool.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "measure/spool/sealed_file.hpp"

namespace sjoule {
namespace {

constexpr std::string_view suffix = ".batch";

// A file takes whole pages, which on a diskless node are memory.
std::size_t room_for(std::size_t file_bytes) {
    constexpr std::size_t page = 4096;
    return (file_bytes / page + 1) * page;
}

}  // namespace

Result<Spool> Spool::open(const std::string& folder, std::size_t limit_bytes) {
    if (auto made = make_folders(folder, 0700); !made) return fail(made.error());
    Spool spool{folder, limit_bytes};
    for (const auto& name : list_folder(folder)) {
        const std::string path = fmt::format("{}/{}", folder, name);
        const auto batch_id = parse_integer<BatchId>(std::string_view{name}.substr(0, name.find('.')));
        if (batch_id && name.ends_with(".draft")) unlink(path.c_str());
        if (!batch_id || path != spool.path_of(*batch_id)) continue;
        const std::string file = read_file(path).value_or("");
        if (spool_format.is_from_later_release(file)) {
            return fail(path + " was written by a later sjouled. Upgrade this one, or move the folder away.");
        }
        spool.entries_.push_back({*batch_id, room_for(file.size()), std::nullopt});
        spool.bytes_ += spool.entries_.back().bytes;
        spool.next_batch_id_ = *batch_id + 1;
    }
    return spool;
}

std::string Spool::path_of(BatchId batch_id) const { return fmt::format("{}/{:020}{}", folder_, batch_id, suffix); }

void Spool::push(std::string batch) {
    const std::string file = spool_format.seal(batch);
    Entry entry{next_batch_id_++, room_for(file.size()), std::nullopt};
    if (const auto written = replace_file(path_of(entry.batch_id), file, 0600)) {
        write_fault_.recovered("the spool can be written again");
    } else {
        const std::string& message = written.error().message;
        write_fault_.fault(fmt::format("cannot write to the spool {}{}. Batches wait in memory.", folder_,
                                       message.substr(message.rfind(':'))));
        entry.unwritten = std::move(batch);
    }
    bytes_ += entry.bytes;
    entries_.push_back(std::move(entry));
    while (bytes_ > limit_bytes_ && entries_.size() > 1) {
        full_fault_.fault(
            "the spool is full, so its oldest batches are being lost. Bring the hub back, or raise "
            "agent.spool_mib.");
        remove(entries_.begin());
    }
}

std::deque<Spool::Entry>::iterator Spool::remove(const std::deque<Entry>::iterator& entry) {
    unlink(path_of(entry->batch_id).c_str());
    bytes_ -= entry->bytes;
    return entries_.erase(entry);
}

std::optional<Spool::Item> Spool::after(BatchId batch_id) {
    auto entry = std::ranges::find_if(entries_, [&](const Entry& each) { return each.batch_id > batch_id; });
    for (; entry != entries_.end(); entry = remove(entry)) {
        const std::string path = path_of(entry->batch_id);
        if (entry->unwritten) return Item{entry->batch_id, *entry->unwritten};
        const auto file = read_file(path);
        // Out of descriptors, say: the batch may be whole, and none may go ahead of it.
        if (!file && (errno == EMFILE || errno == ENFILE || errno == ENOMEM)) return std::nullopt;
        if (auto batch = spool_format.open(file.value_or(""))) return Item{entry->batch_id, std::move(*batch)};
        log_line(path + " is damaged, and its batch is lost");
    }
    return std::nullopt;
}

void Spool::remove_through(BatchId batch_id) {
    while (!entries_.empty() && entries_.front().batch_id <= batch_id) remove(entries_.begin());
    if (entries_.empty()) full_fault_.recovered("the spool is empty again");
}

}  // namespace sjoule
