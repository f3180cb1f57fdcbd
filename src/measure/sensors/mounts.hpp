#pragma once

#include <map>

#include "core/model/file_use.hpp"
#include "settings/settings.hpp"

namespace sjoule {

// One line of /proc/PID/mountinfo, in which a space is still written \040.
struct MountLine {
    std::string_view device;  // "0:40"
    std::string_view root;    // The part of the file system that `folder` shows.
    std::string_view folder;
    std::string_view type;
    std::string_view options;  // The file system's own.
};

std::optional<MountLine> parse_mount_line(std::string_view line);

struct Mount {
    std::string folder;
    std::string type;
};

// By the kernel's own number for the device. Where one is mounted twice, the mount that shows the most of it.
using Mounts = std::map<std::uint32_t, Mount>;
Mounts parse_mounts(std::string_view mountinfo);

FileSystemKind kind_of(const Mount& mount, const FilesSettings& settings);

// CephFS, for one, gives the size of all that lies below.
bool folder_size_follows_entries(std::string_view type);

}  // namespace sjoule
