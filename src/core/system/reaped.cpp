#include "core/system/reaped.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "core/model/text.hpp"
#include "core/system/file.hpp"

namespace sjoule {
namespace {

Duration to_duration(timeval time) { return std::chrono::seconds{time.tv_sec} + Duration{time.tv_usec}; }

std::string text_in(const Descriptor& folder, const std::string& name) {
    return reread(Descriptor{openat(folder.get(), name.c_str(), O_RDONLY | O_CLOEXEC)}).value_or("");
}

std::vector<std::string> threads_in(const Descriptor& process) {
    std::vector<std::string> threads;
    dirent** entries = nullptr;
    const int count = scandirat(process.get(), "task", &entries, nullptr, nullptr);
    for (int i = 0; i < count; ++i) {
        if (entries[i]->d_name[0] != '.') threads.emplace_back(static_cast<const char*>(entries[i]->d_name));
        free(entries[i]);  // NOLINT(cppcoreguidelines-no-malloc): scandirat made it.
    }
    free(static_cast<void*>(entries));  // NOLINT(cppcoreguidelines-no-malloc)
    return threads;
}

// A process's I/O counts its threads and its reaped children, and a thread's only itself.
// The threads are read last, so that what they do meanwhile is never taken for a child's.
void add_children_io(const Descriptor& process, Reaped& reaped) {
    const std::string whole = text_in(process, "io");
    auto read_bytes = keyed_integer(whole, "rchar");
    auto write_bytes = keyed_integer(whole, "wchar");
    if (!read_bytes || !write_bytes) return;
    for (const auto& thread : threads_in(process)) {
        const std::string own = text_in(process, "task/" + thread + "/io");
        *read_bytes -= keyed_integer(own, "rchar").value_or(0);
        *write_bytes -= keyed_integer(own, "wchar").value_or(0);
    }
    reaped.read_bytes = read_bytes;
    reaped.write_bytes = write_bytes;
}

// The fields cutime and cstime.
Duration children_cpu_time_in(std::string_view stat) {
    const auto fields = words(stat.substr(stat.rfind(')') + 1));
    if (fields.size() < 15) return {};
    const auto ticks = [&](std::size_t field) { return parse_integer<std::int64_t>(fields[field]).value_or(0); };
    return Duration{1s} * (ticks(13) + ticks(14)) / sysconf(_SC_CLK_TCK);
}

std::optional<std::int64_t> growth(std::optional<std::int64_t> before, std::optional<std::int64_t> after) {
    if (!before || !after) return std::nullopt;
    return std::max<std::int64_t>(0, *after - *before);
}

}  // namespace

ChildUsage::ChildUsage() : pid_{getpid()}, proc_folder_{open_to_read("/proc/self")}, before_{all_children()} {}

Reaped ChildUsage::all_children() const {
    Reaped reaped;
    if (getpid() == pid_) {
        rusage usage{};
        getrusage(RUSAGE_CHILDREN, &usage);
        reaped.cpu_time = to_duration(usage.ru_utime) + to_duration(usage.ru_stime);
        reaped.largest_resident_bytes = std::int64_t{usage.ru_maxrss} * 1024;
    } else {
        reaped.cpu_time = children_cpu_time_in(text_in(proc_folder_, "stat"));
    }
    add_children_io(proc_folder_, reaped);
    return reaped;
}

Reaped ChildUsage::read() const {
    const Reaped now = all_children();
    return {now.cpu_time - before_.cpu_time, now.largest_resident_bytes, growth(before_.read_bytes, now.read_bytes),
            growth(before_.write_bytes, now.write_bytes)};
}

}  // namespace sjoule
