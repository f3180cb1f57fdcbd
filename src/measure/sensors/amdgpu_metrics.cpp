#include "measure/sensors/amdgpu_metrics.hpp"

#include <array>

namespace sjoule {
namespace {

std::optional<std::uint64_t> eight_bytes_at(std::string_view table, std::size_t offset) {
    if (offset + 8 > table.size()) return std::nullopt;
    std::uint64_t value = 0;
    for (std::size_t byte = 8; byte-- > 0;) value = value << 8U | static_cast<unsigned char>(table[offset + byte]);
    return value;
}

// Revision 1.9 is a list with no padding. Each entry is a word that gives its id, type and count, and then its values.
std::optional<std::uint64_t> listed_accumulator(std::string_view table) {
    constexpr std::uint64_t accumulator_id = 7;
    std::size_t offset = 8;
    while (const auto encoding = eight_bytes_at(table, offset)) {
        const std::size_t value_bytes = std::size_t{1} << ((*encoding >> 20U & 0xfU) / 2);
        if ((*encoding >> 10U & 0x3ffU) == accumulator_id)
            return value_bytes == 8 ? eight_bytes_at(table, offset + 8) : std::nullopt;
        offset += 8 + value_bytes * (*encoding & 0x3ffU);
    }
    return std::nullopt;
}

}  // namespace

// It is a C struct of the kernel's, whose third and fourth bytes say which.
std::optional<Microjoules> energy_in_gpu_metrics(std::string_view table) {
    constexpr std::array<std::size_t, 8> offsets_from_revision_1{24, 24, 24, 24, 88, 16, 24, 24};
    if (table.size() < 4 || table[2] != 1 || table[3] < 1 || table[3] > 9) return std::nullopt;
    const std::size_t revision = static_cast<unsigned char>(table[3]);
    const std::uint64_t units =
        (revision == 9 ? listed_accumulator(table) : eight_bytes_at(table, offsets_from_revision_1.at(revision - 1)))
            .value_or(0);
    // All ones is how the driver says that it has no value.
    if (units == 0 || units >> 58U != 0) return std::nullopt;
    constexpr std::uint64_t units_per_joule = 65536;
    const auto whole = static_cast<std::int64_t>(units / units_per_joule);
    const auto fraction = static_cast<std::int64_t>(units % units_per_joule * 1'000'000 / units_per_joule);
    return joules(whole) + Microjoules{fraction};
}

}  // namespace sjoule
