#include "measure/sensors/mounts.hpp"

#include <algorithm>

#include "core/model/text.hpp"

namespace sjoule {
namespace {

bool is_among(std::string_view word, std::string_view list) { return std::ranges::count(words(list), word) > 0; }

// A space is written \040.
std::string unescaped(std::string_view text) {
    std::string plain;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const bool is_code = text[i] == '\\' && i + 3 < text.size();
        plain += is_code ? static_cast<char>((text[i + 1] - '0') * 64 + (text[i + 2] - '0') * 8 + text[i + 3] - '0')
                         : text[i];
        if (is_code) i += 3;
    }
    return plain;
}

}  // namespace

std::optional<MountLine> parse_mount_line(std::string_view line) {
    const auto fields = words(line);
    const auto dash = std::find(fields.begin(), fields.end(), "-");
    if (dash - fields.begin() < 5 || fields.end() - dash < 2) return std::nullopt;
    return MountLine{fields[2], fields[3], fields[4], dash[1], fields.end() - dash < 4 ? std::string_view{} : dash[3]};
}

Mounts parse_mounts(std::string_view mountinfo) {
    constexpr unsigned minor_bits = 20;
    Mounts mounts;
    std::map<std::uint32_t, std::size_t> root_sizes;
    for (const auto text : split(mountinfo, '\n')) {
        const auto line = parse_mount_line(text);
        if (!line) continue;
        const auto numbers = split(line->device, ':');
        const auto major = parse_integer<std::uint32_t>(numbers.front());
        const auto minor = parse_integer<std::uint32_t>(numbers.back());
        if (!major || !minor) continue;
        const std::uint32_t device = *major << minor_bits | *minor;
        const auto [shortest, is_first] = root_sizes.try_emplace(device, line->root.size());
        if (!is_first && line->root.size() >= shortest->second) continue;
        shortest->second = line->root.size();
        mounts[device] = {unescaped(line->folder), unescaped(line->type)};
    }
    return mounts;
}

FileSystemKind kind_of(const Mount& mount, const FilesSettings& settings) {
    const auto is_listed = [&](const std::vector<std::string>& list) {
        return std::ranges::any_of(list, [&](const std::string& each) {
            return each == mount.type ||
                   (!mount.folder.empty() && (each == mount.folder || each == mount.folder + "/"));
        });
    };
    if (is_listed(settings.local)) return FileSystemKind::local;
    if (is_listed(settings.shared) ||
        is_among(mount.type,
                 "lustre nfs nfs4 gpfs beegfs ceph panfs wekafs dvs pvfs2 cifs smb3 afs gfs2 ocfs2 9p virtiofs "
                 "fuse.glusterfs fuse.daos fuse.ceph-fuse fuse.quobyte fuse.sshfs"))
        return FileSystemKind::shared;
    return is_among(mount.type,
                    "proc sysfs cgroup cgroup2 devtmpfs devpts debugfs tracefs securityfs selinuxfs bpf configfs "
                    "efivarfs pstore mqueue hugetlbfs nsfs pipefs sockfs anon_inodefs pidfs autofs binfmt_misc") ||
                   mount.folder == "/dev"
               ? FileSystemKind::system
               : FileSystemKind::local;
}

bool folder_size_follows_entries(std::string_view type) {
    return is_among(type, "lustre nfs nfs4 gpfs ext4 xfs tmpfs");
}

}  // namespace sjoule
