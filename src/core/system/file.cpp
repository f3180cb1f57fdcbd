#include "core/system/file.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>

#include "core/model/text.hpp"
#include "core/system/clock.hpp"

namespace sjoule {
namespace {

template <class ReadChunk>
std::optional<std::string> read_to_end(ReadChunk read_chunk) {
    constexpr auto largest_file = static_cast<std::size_t>(64 * bytes_per_mib);
    std::string text;
    std::array<char, 8192> chunk{};
    while (text.size() <= largest_file) {
        const ssize_t count = read_chunk(chunk.data(), chunk.size(), static_cast<off_t>(text.size()));
        if (count == 0) return text;
        if (count < 0 && errno != EINTR) return std::nullopt;
        if (count > 0) text.append(chunk.data(), static_cast<std::size_t>(count));
    }
    errno = EFBIG;
    return std::nullopt;
}

}  // namespace

Error system_error(const std::string& action, int code) {
    return {action + ": " + std::generic_category().message(code)};
}

std::optional<std::string> environment(const char* name) {
    const char* value = std::getenv(name);
    if (value == nullptr || *value == '\0') return std::nullopt;
    return value;
}

Descriptor open_to_read(const std::string& path) { return Descriptor{open(path.c_str(), O_RDONLY | O_CLOEXEC)}; }

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool is_absent(const std::string& path) {
    struct stat status{};
    return lstat(path.c_str(), &status) != 0 && errno == ENOENT;
}

std::optional<std::string> reread(const Descriptor& file) {
    if (!file) return std::nullopt;
    return read_to_end([&](char* into, std::size_t size, off_t at) { return pread(file.get(), into, size, at); });
}

std::string_view glimpse(const Descriptor& file) {
    thread_local std::string buffer(16384, '\0');
    const ssize_t count = file ? pread(file.get(), buffer.data(), buffer.size(), 0) : 0;
    return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

Result<std::string> read_file(const std::string& path) {
    const Descriptor file = open_to_read(path);
    if (!file) return fail(system_error("cannot read " + path));
    auto text = read_to_end([&](char* into, std::size_t size, off_t) { return read(file.get(), into, size); });
    if (!text && errno == EFBIG)
        return fail("cannot read " + path + ": it is over the limit of 64 MiB. Check that this is the right file.");
    if (!text) return fail(system_error("cannot read " + path));
    return std::move(*text);
}

std::string read_line(const std::string& path) { return std::string{trim(read_file(path).value_or(""))}; }

Result<std::int64_t> read_integer(const std::string& path) {
    const auto text = read_file(path);
    if (!text) return fail(text.error());
    const auto number = parse_integer<std::int64_t>(trim(*text));
    if (!number) return fail(path + " does not hold a whole number");
    return *number;
}

std::optional<std::int64_t> keyed_integer(std::string_view text, std::string_view key) {
    for (auto at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
        if (at > 0 && text[at - 1] != '\n') continue;
        const auto rest = text.substr(at + key.size());
        if (rest.empty() || (rest.front() != ' ' && rest.front() != ':')) continue;
        const auto value = trim(rest.substr(1, rest.find('\n') - 1));
        return parse_integer<std::int64_t>(value.substr(0, value.find(' ')));
    }
    return std::nullopt;
}

std::vector<std::string> list_folder(const std::string& path) {
    std::vector<std::string> names;
    const std::unique_ptr<DIR, int (*)(DIR*)> folder{opendir(path.c_str()), closedir};
    if (!folder) return names;
    while (const dirent* entry = readdir(folder.get())) {
        const std::string_view name{static_cast<const char*>(entry->d_name)};
        if (name != "." && name != "..") names.emplace_back(name);
    }
    std::sort(names.begin(), names.end());
    return names;
}

std::string parent_of(const std::string& path) {
    const auto slash = path.rfind('/');
    if (slash == std::string::npos) return ".";
    return path.substr(0, std::max<std::size_t>(slash, 1));
}

Result<> make_folders(const std::string& path, mode_t mode) {
    std::vector<std::string> missing;
    for (std::string folder = path; !exists(folder) && folder != parent_of(folder); folder = parent_of(folder)) {
        missing.insert(missing.begin(), folder);
    }
    for (const auto& folder : missing) {
        const mode_t wanted = folder == path ? mode : 0755;
        if (mkdir(folder.c_str(), wanted) == 0) {
            chmod(folder.c_str(), wanted);
        } else if (errno != EEXIST) {
            return fail(system_error("cannot make the folder " + folder));
        }
    }
    return {};
}

Result<> replace_file(const std::string& path, std::string_view content, mode_t mode) {
    const auto unique = std::to_string(getpid()) + "-" + std::to_string(mono_now().time_since_epoch().count());
    const std::string draft = path + "." + unique + ".draft";
    const Descriptor file{open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)};
    if (!file) return fail(system_error("cannot write " + path));
    // Network file systems report a full quota only on close, which closing a copy brings forward.
    if (write_all(file.get(), content) && close(dup(file.get())) == 0 &&
        std::rename(draft.c_str(), path.c_str()) == 0) {
        return {};
    }
    const Error error = system_error("cannot write " + path);
    unlink(draft.c_str());
    return fail(error);
}

Result<Descriptor> lock_file(const std::string& path) {
    Descriptor file{open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)};
    if (!file) return fail(system_error("cannot open " + path));
    if (flock(file.get(), LOCK_EX | LOCK_NB) != 0) return fail("another copy is running and holds " + path);
    return file;
}

}  // namespace sjoule
