#include <fcntl.h>
#include <fmt/format.h>
#include <nettle/sha2.h>
#include <unistd.h>

#include <array>

#include "core/system/file.hpp"
#include "output/terminal/progress.hpp"
#include "store/database/backup.hpp"

namespace sjoule {
namespace {

constexpr std::string_view checksum_label = "\nsjoule backup sha256 ";
constexpr off_t checksum_line_bytes = std::ssize(checksum_label) + off_t{2} * SHA256_DIGEST_SIZE + 1;
constexpr off_t smallest_page_bytes = 512;

Result<std::string> checksum_line(const Descriptor& file, off_t bytes, const std::string& path) {
    sha256_ctx context{};
    sha256_init(&context);
    std::vector<std::uint8_t> chunk(bytes_per_mib);
    Progress progress{"computing the checksum", bytes};
    for (off_t done = 0; done < bytes;) {
        const auto wanted = static_cast<std::size_t>(std::min<off_t>(bytes_per_mib, bytes - done));
        const ssize_t count = pread(file.get(), chunk.data(), wanted, done);
        if (count <= 0) return fail(system_error("cannot read " + path, count < 0 ? errno : EIO));
        sha256_update(&context, static_cast<std::size_t>(count), chunk.data());
        progress.set_done(done += count);
    }
    std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
    sha256_digest(&context, digest.size(), digest.data());
    return fmt::format("{}{:02x}\n", checksum_label, fmt::join(digest, ""));
}

off_t size_of_file(const Descriptor& file) { return lseek(file.get(), 0, SEEK_END); }

std::string last_line_of(const Descriptor& file) {
    std::string line(checksum_line_bytes, '\0');
    const ssize_t count = pread(file.get(), line.data(), line.size(), size_of_file(file) - checksum_line_bytes);
    return count == checksum_line_bytes ? line : "";
}

}  // namespace

Result<> append_checksum(const std::string& path) {
    const Descriptor file{open(path.c_str(), O_RDWR | O_APPEND | O_CLOEXEC)};
    if (!file) return fail(system_error("cannot write " + path));
    return checksum_line(file, size_of_file(file), path).and_then([&](const std::string& line) {
        return write_all(file.get(), line) ? Result<>{} : fail(system_error("cannot write in " + parent_of(path)));
    });
}

bool ends_with_checksum(const std::string& path) {
    return last_line_of(open_to_read(path)).starts_with(checksum_label);
}

Result<BackupChecksum> check_and_remove_checksum(const std::string& path) {
    const Descriptor file{open(path.c_str(), O_RDWR | O_CLOEXEC)};
    if (!file) return fail(system_error("cannot read " + path));
    const off_t size = size_of_file(file);
    if (size % smallest_page_bytes == 0) return BackupChecksum::absent;
    const auto expected = checksum_line(file, size - checksum_line_bytes, path);
    if (!expected) return fail(expected.error());
    if (last_line_of(file) != *expected) return BackupChecksum::wrong;
    if (ftruncate(file.get(), size - checksum_line_bytes) != 0) return fail(system_error("cannot write " + path));
    return BackupChecksum::right;
}

}  // namespace sjoule
