#pragma once

#include <dlfcn.h>

namespace sjoule {

// A library that is loaded on first need and never unloaded, since a thread may be left inside it.
class SharedLibrary {
public:
    explicit SharedLibrary(const char* name) : handle_{dlopen(name, RTLD_NOW | RTLD_LOCAL)} {}

    template <class Pointer>
    Pointer find(const char* symbol) {
        void* address = handle_ != nullptr ? dlsym(handle_, symbol) : nullptr;
        complete_ = complete_ && address != nullptr;
        return reinterpret_cast<Pointer>(address);
    }

    // It is installed, and has had every symbol asked of it.
    [[nodiscard]] bool complete() const { return complete_; }

private:
    void* handle_;
    bool complete_ = handle_ != nullptr;
};

}  // namespace sjoule

// Declares a member that has the name and type of the library's own declaration, found in the member `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is the name being declared.
#define SJOULE_IMPORT(symbol) decltype(&::symbol) symbol = library.find<decltype(&::symbol)>(#symbol)
