#include "core/system/resident_code.hpp"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <span>
#include <vector>

#include "core/system/file.hpp"

namespace sjoule {
namespace {

// A page that has been written to, as by a relocation or a debugger, is no longer the file's and must stay.
bool is_private_copy(std::uint64_t entry) {
    constexpr std::uint64_t present = std::uint64_t{1} << 63U;
    constexpr std::uint64_t swapped = std::uint64_t{1} << 62U;
    constexpr std::uint64_t of_file = std::uint64_t{1} << 61U;
    return (entry & (present | swapped)) != 0 && (entry & of_file) == 0;
}

void release_segment(const Descriptor& pagemap, std::uintptr_t start, std::size_t bytes) {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t first = (start + page - 1) / page;
    const std::size_t end = (start + bytes) / page;
    if (first >= end) return;
    std::vector<std::uint64_t> entries(end - first);
    const std::size_t size = entries.size() * sizeof(std::uint64_t);
    const auto offset = static_cast<off_t>(first * sizeof(std::uint64_t));
    if (pread(pagemap.get(), entries.data(), size, offset) != static_cast<ssize_t>(size)) return;
    if (std::ranges::any_of(entries, is_private_copy)) return;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
    madvise(reinterpret_cast<void*>(first * page), entries.size() * page, MADV_DONTNEED);
}

}  // namespace

// The loader unloads no library while it lists them.
void release_unchanged_code() {
    Descriptor pagemap = open_to_read("/proc/self/pagemap");
    const auto release = [](dl_phdr_info* object, std::size_t, void* file) {
        for (const auto& segment : std::span{object->dlpi_phdr, object->dlpi_phnum}) {
            if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0)
                release_segment(*static_cast<Descriptor*>(file), object->dlpi_addr + segment.p_vaddr, segment.p_filesz);
        }
        return 0;
    };
    dl_iterate_phdr(release, &pagemap);
}

}  // namespace sjoule
