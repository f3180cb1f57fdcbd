#pragma once

#include <sys/types.h>

#include <cerrno>
#include <string>
#include <vector>

#include "core/model/result.hpp"
#include "core/system/descriptor.hpp"

namespace sjoule {

// "ACTION: No such file or directory"
Error system_error(const std::string& action, int code = errno);

std::optional<std::string> environment(const char* name);

Descriptor open_to_read(const std::string& path);
bool exists(const std::string& path);
// Only if the system says that there is no such name: not for a broken link, or a folder that cannot be read.
bool is_absent(const std::string& path);

// Refuses a file of over 64 MiB.
Result<std::string> read_file(const std::string& path);

// Reads from the start, so a kernel file can be kept open and read again.
std::optional<std::string> reread(const Descriptor& file);

// For a kernel file that is made whole at each read, as /proc/PID/io is and cgroup.procs is not: one system call.
// Empty if it cannot be read. The text lasts until this thread calls it again.
std::string_view glimpse(const Descriptor& file);

// A kernel file of one line, without its line end; empty if it cannot be read.
std::string read_line(const std::string& path);

Result<std::int64_t> read_integer(const std::string& path);

// The number after `key` in lines such as "anon 4096" or "rchar: 12".
std::optional<std::int64_t> keyed_integer(std::string_view text, std::string_view key);

// Sorted names; none if the folder cannot be read.
std::vector<std::string> list_folder(const std::string& path);

Result<> make_folders(const std::string& path, mode_t mode);
std::string parent_of(const std::string& path);

// Readers see the old file or the whole new one. A link at `path` is replaced, never followed.
Result<> replace_file(const std::string& path, std::string_view content, mode_t mode);

// Held until the descriptor closes, to keep a second daemon away from the first one's files.
Result<Descriptor> lock_file(const std::string& path);

}  // namespace sjoule
