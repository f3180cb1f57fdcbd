// Every decoder of what crosses a socket, or lies in the spool, the run folder or the store. The first byte picks one.
#include "wire/messages.hpp"

#include "require.hpp"
#include "store/sealed_file.hpp"
#include "store/series_codec.hpp"
#include "wire/checkpoint_codec.hpp"
#include "wire/hook_codec.hpp"
#include "wire/hook_notes.hpp"
#include "wire/summary_codec.hpp"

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
        require(unpack_series(BlockFormat::range_coded, pack_series(update.series)) == update.series,
                "any series is stored as it came");
    }
}

void read_one(unsigned which, std::string_view bytes) {
    JobSummary summary;
    switch (which % 13) {
        case 0:
            return settles(bytes, decode_envelope, as_message);
        case 1:
            return settles(bytes, decode_from_agent, as_message);
        case 2:
            return settles(bytes, decode_from_hub, as_message);
        case 3:
            return read_batch(bytes);
        case 4:
            return settles(bytes, decode_checkpoint, as_message);
        case 5:
            return settles(bytes, decode_hook_event, encode_hook_event);
        case 6:
            return settles(bytes, decode_hook_reply, encode_hook_reply);
        case 7:
            return settles(bytes, decode_job_request, encode_job_request);
        case 8:
            return require(parse_hook_notes(bytes, {}).notes.size() <= bytes.size(), "a note takes room");
        case 9:
            return read_spool_file(bytes);
        case 10:
            return settles(
                bytes, [](auto block) { return unpack_series(BlockFormat::range_coded, block); }, pack_series);
        case 11:
            return settles(bytes, [](auto block) { return decode_series(block); }, as_message);
        default:
            static_cast<void>(decode_summary(bytes, summary));
    }
}

}  // namespace
}  // namespace sjoule

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    if (size > 0) sjoule::read_one(static_cast<unsigned char>(data[0]), {data + 1, size - 1});
    return 0;
}
