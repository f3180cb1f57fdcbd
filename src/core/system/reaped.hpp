#pragma once

#include "core/model/usage.hpp"

namespace sjoule {

// What this process's children have used since the tally was made, once it has waited for them.
class ChildUsage {
public:
    ChildUsage();
    [[nodiscard]] Reaped read() const;

private:
    Reaped before_;
};

}  // namespace sjoule
