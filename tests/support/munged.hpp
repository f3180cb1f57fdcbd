#pragma once

#include "support/scratch.hpp"

namespace sjoule::test {

// A real munged with a key and a socket of its own.
class Munged {
public:
    Munged();
    Munged(const Munged&) = delete;
    Munged& operator=(const Munged&) = delete;
    ~Munged();

    [[nodiscard]] std::string socket() const { return folder_ / "socket"; }

private:
    Scratch folder_;
    int pid_ = 0;
};

}  // namespace sjoule::test
