#include "core/system/password_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/system/file.hpp"
#include "core/system/text_reader.hpp"

namespace sjoule {

Result<std::string> read_password_file(const std::string& path) {
    const std::string subject = "the password file " + path;
    // Opening a named pipe would otherwise wait for a writer.
    const Descriptor file{open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
    struct stat status{};
    if (!file || fstat(file.get(), &status) != 0) return fail(system_error("cannot read " + subject));
    if (!S_ISREG(status.st_mode)) return fail(subject + " is not a plain file");
    if (status.st_uid != 0 && status.st_uid != geteuid()) return fail(subject + " does not belong to root");
    if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0) return fail(subject + " is open to its group or to others");
    const auto bytes = reread(file);
    if (!bytes) return fail(system_error("cannot read " + subject));
    auto password = decode_text(*bytes);
    if (!password) return fail(subject + ": " + password.error().message);
    password->erase(password->find_last_not_of("\r\n") + 1);
    if (password->empty()) return fail(subject + " is empty");
    if (password->find_first_of("\r\n") != std::string::npos) return fail(subject + " is not one line of UTF-8 text");
    return password;
}

}  // namespace sjoule
