#pragma once

#include <dlfcn.h>
#include <unistd.h>

#include "core/model/text.hpp"

namespace sjoule {

// A library that is loaded on first need and never unloaded, since a thread may be left inside it.
class SharedLibrary {
public:
    explicit SharedLibrary(const char* name) : handle_{dlopen(name, RTLD_NOW | RTLD_LOCAL)} {}
    // From the first of those folders that has it, as in LD_LIBRARY_PATH, or else from the system's.
    SharedLibrary(const std::string& name, std::string_view folders)
        : SharedLibrary{first_path(name, folders).c_str()} {}

    // The first of the names that one of those folders has, or else the first that the system has.
    static SharedLibrary first_of(const std::vector<std::string>& names, std::string_view folders) {
        for (const std::string_view folder : split(folders, ':')) {
            for (const std::string& name : names) {
                if (first_path(name, folder) != name) return {name, folder};
            }
        }
        for (const std::string& name : names) {
            if (SharedLibrary library{name.c_str()}; library.complete()) return library;
        }
        return SharedLibrary{names.front().c_str()};
    }

    template <class Pointer>
    Pointer find(const char* symbol) {
        void* address = handle_ != nullptr ? dlsym(handle_, symbol) : nullptr;
        complete_ = complete_ && address != nullptr;
        return reinterpret_cast<Pointer>(address);
    }

    // It is installed, and has had every symbol asked of it.
    [[nodiscard]] bool complete() const { return complete_; }

private:
    static std::string first_path(const std::string& name, std::string_view folders) {
        for (const std::string_view folder : split(folders, ':')) {
            std::string path = std::string{folder} + "/" + name;
            if (folder.starts_with('/') && access(path.c_str(), R_OK) == 0) return path;
        }
        return name;
    }

    void* handle_;
    bool complete_ = handle_ != nullptr;
};

}  // namespace sjoule

// Declares a member that has the name and type of the library's own declaration, found in the member `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is the name being declared.
#define SJOULE_IMPORT(symbol) decltype(&::symbol) symbol = library.find<decltype(&::symbol)>(#symbol)
