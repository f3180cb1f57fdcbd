#pragma once

#include "core/model/compact.hpp"
#include "core/model/job.hpp"

// Each leaves an unknown unknown.
namespace sjoule {

inline std::optional<WallTime> moment(Packed<std::uint32_t> unix_seconds) {
    return unix_seconds ? std::optional{from_unix_seconds(*unix_seconds)} : std::nullopt;
}

inline Real real(Count count) { return count ? Real{static_cast<double>(*count)} : std::nullopt; }

}  // namespace sjoule
