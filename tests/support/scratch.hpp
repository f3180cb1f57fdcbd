#pragma once

#include <optional>
#include <string>

namespace sjoule::test {

// A folder that is removed with all that it holds.
class Scratch {
public:
    Scratch();
    explicit Scratch(const std::string& parent);
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    // A parent in which fsync costs nothing, if the machine has one.
    static std::string in_memory();

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] std::string operator/(const std::string& name) const { return path_ + "/" + name; }
    // In place, as the kernel's files change, and making any folders above it.
    void put(const std::string& name, const std::string& content) const;

private:
    std::string path_;
};

// Sets an environment variable for as long as it lives.
class Variable {
public:
    Variable(const char* name, const std::string& value);
    Variable(const Variable&) = delete;
    Variable& operator=(const Variable&) = delete;
    ~Variable();

private:
    const char* name_;
    std::optional<std::string> before_;
};

}  // namespace sjoule::test
