#include "core/system/reaped.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "core/system/file.hpp"

namespace sjoule {
namespace {

Duration to_duration(timeval time) { return std::chrono::seconds{time.tv_sec} + Duration{time.tv_usec}; }

// A process's I/O counts its threads and its reaped children, and a thread's only itself.
// The threads are read last, so that what they do meanwhile is never taken for a child's.
void add_children_io(Reaped& reaped) {
    const auto whole = read_file("/proc/self/io");
    if (!whole) return;
    auto read_bytes = keyed_integer(*whole, "rchar");
    auto write_bytes = keyed_integer(*whole, "wchar");
    if (!read_bytes || !write_bytes) return;
    for (const auto& thread : list_folder("/proc/self/task")) {
        const std::string own = read_file("/proc/self/task/" + thread + "/io").value_or("");
        *read_bytes -= keyed_integer(own, "rchar").value_or(0);
        *write_bytes -= keyed_integer(own, "wchar").value_or(0);
    }
    reaped.read_bytes = read_bytes;
    reaped.write_bytes = write_bytes;
}

Reaped all_children() {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    Reaped reaped;
    reaped.cpu_time = to_duration(usage.ru_utime) + to_duration(usage.ru_stime);
    reaped.largest_resident_bytes = std::int64_t{usage.ru_maxrss} * 1024;
    add_children_io(reaped);
    return reaped;
}

std::optional<std::int64_t> growth(std::optional<std::int64_t> before, std::optional<std::int64_t> after) {
    if (!before || !after) return std::nullopt;
    return std::max<std::int64_t>(0, *after - *before);
}

}  // namespace

ChildUsage::ChildUsage() : before_{all_children()} {}

Reaped ChildUsage::read() const {
    const Reaped now = all_children();
    return {now.cpu_time - before_.cpu_time, now.largest_resident_bytes, growth(before_.read_bytes, now.read_bytes),
            growth(before_.write_bytes, now.write_bytes)};
}

}  // namespace sjoule
