#include "support/scratch.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "core/system/file.hpp"

namespace sjoule::test {

std::string Scratch::in_memory() {
    return access("/dev/shm", W_OK) == 0 ? "/dev/shm" : std::filesystem::temp_directory_path();
}

Scratch::Scratch() : Scratch{std::filesystem::temp_directory_path()} {}

Scratch::Scratch(const std::string& parent) : path_{parent + "/sjoule-test.XXXXXX"} {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error{"cannot make " + path_};
}

Scratch::~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

void Scratch::put(const std::string& name, const std::string& content) const {
    const std::string path = *this / name;
    if (!exists(path)) {
        std::filesystem::create_directories(parent_of(path));
        std::ofstream{path, std::ios::binary} << content;
        return;
    }
    // ext4 flushes a file that has been emptied and written again, which a replay would do 100,000 times.
    std::ofstream{path, std::ios::binary | std::ios::in} << content;
    std::filesystem::resize_file(path, content.size());
}

Variable::Variable(const char* name, const std::string& value) : name_{name}, before_{environment(name)} {
    setenv(name, value.c_str(), 1);
}

Variable::~Variable() {
    if (before_) {
        setenv(name_, before_->c_str(), 1);
    } else {
        unsetenv(name_);
    }
}

}  // namespace sjoule::test
