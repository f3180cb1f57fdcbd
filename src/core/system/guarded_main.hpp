#pragma once

#include <cerrno>
#include <cstdio>
#include <exception>
#include <new>

#include "core/model/result.hpp"
#include "core/system/log.hpp"

namespace sjoule {

constexpr int exit_failure = 1;
constexpr int exit_wrong_call = 2;

inline int report_failure(const Error& error, int status = exit_failure) {
    log_line(error.message);
    return status;
}

// Ends a program with one line rather than a crash when a library throws.
template <class Body>
int guarded_main(Body body) noexcept {
    try {
        return body();
    } catch (const std::bad_alloc&) {
        std::fprintf(stderr, "%s: out of memory. Give it less input, or run it where it may use more memory.\n",
                     program_invocation_short_name);
        return exit_failure;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s: %s\n", program_invocation_short_name, error.what());
        return exit_failure;
    }
}

}  // namespace sjoule
