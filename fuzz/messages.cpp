// Every decoder of what crosses a socket, or lies in the spool, the run folder or the store. The first byte picks one.
#include "link/protocol/messages.hpp"

#include "link/hooks/hook_codec.hpp"
#include "link/hooks/hook_notes.hpp"
#include "measure/spool/checkpoint_codec.hpp"
#include "measure/spool/sealed_file.hpp"
#include "require.hpp"
#include "store/database/series_codec.hpp"
#include "store/database/summary_codec.hpp"

namespace sjoule {
namespace {

// Writing what was read, and reading that, must change nothing more.
void settles(std::string_view bytes, auto decode, auto write) {
    const auto first = decode(bytes);
    if (!first) return;
    const std::string written = write(*first);
    const auto second = decode(written);
    require(second.has_value(), "what was read can be written and read again");
    require(write(*second) == written, "it is the same the second time");
}

constexpr auto as_message = [](const auto& record) { return encode(record); };

void read_spool_file(std::string_view bytes) {
    if (const auto content = spool_format.open(bytes))
        require(spool_format.seal(*content) == bytes, "only a whole file opens");
    require(!spool_format.is_from_later_release(bytes) || !spool_format.open(bytes), "a later file does not open");
    std::string file = spool_format.seal(bytes);
    require(spool_format.open(file) == bytes, "any batch can be kept");
    file[bytes.size() * 7919 % file.size()] ^= 1;
    require(!spool_format.open(file), "a changed bit is noticed");
}

void read_batch(std::string_view bytes) {
    settles(bytes, decode_batch, as_message);
    for (const UsageUpdate& update : decode_batch(bytes).value_or(Batch{}).jobs) {
        const PackedBlock block = pack_block(update.series);
        require(unpack_series(block.format, block.bytes) == update.series, "any series is stored as it came");
    }
}

using Reader = void (*)(std::string_view);

constexpr std::array<Reader, 12> readers{
    [](auto bytes) { settles(bytes, decode_signed_frame, as_message); },
    [](auto bytes) { settles(bytes, decode_from_agent, as_message); },
    [](auto bytes) { settles(bytes, decode_from_hub, as_message); },
    read_batch,
    [](auto bytes) { settles(bytes, decode_checkpoint, as_message); },
    [](auto bytes) { settles(bytes, decode_hook_event, encode_hook_event); },
    [](auto bytes) { settles(bytes, decode_hook_reply, encode_hook_reply); },
    [](auto bytes) { settles(bytes, decode_job_request, encode_job_request); },
    [](auto bytes) { require(parse_hook_notes(bytes, {}).notes.size() <= bytes.size(), "a note takes room"); },
    read_spool_file,
    [](auto bytes) {
        settles(bytes, [](const auto& block) { return unpack_series(BlockFormat::range_coded, block); }, pack_series);
        if (const auto all = unpack_series(BlockFormat::split, bytes)) {
            const PackedBlock block = pack_block(*all);
            require(unpack_series(block.format, block.bytes) == *all, "a split block is stored as it was read");
        }
    },
    [](auto bytes) {
        if (JobSummary job; decode_summary(bytes, job))
            require(decode_summary(encode(job), job), "a summary can be written again");
    },
};

}  // namespace
}  // namespace sjoule

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    using sjoule::readers;
    if (size > 0) readers.at(static_cast<unsigned char>(data[0]) % readers.size())({data + 1, size - 1});
    return 0;
}
