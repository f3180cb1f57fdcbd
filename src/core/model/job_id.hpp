#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sjoule {

// Slurm's JobIDRaw: every array task and heterogeneous component has its own.
using RawJobId = std::uint32_t;

// A job as people name it: 123, the array task 123_4, or the component 123+1.
struct JobId {
    enum class Kind : std::uint8_t { plain = 0, array_task = 1, component = 2 };

    std::uint32_t number = 0;
    Kind kind = Kind::plain;
    std::uint32_t index = 0;

    // Whether it means that job. The number of an array or of a heterogeneous job means each of its parts.
    [[nodiscard]] bool covers(RawJobId raw_id, const std::optional<JobId>& alias) const;
    bool operator==(const JobId&) const = default;
};

std::optional<JobId> parse_job_id(std::string_view text);
// As sacct writes it. `task_list` is for the tasks of an array that share one record: "123_[5-9%2]".
std::string to_string(const JobId& id, std::string_view task_list = {});

}  // namespace sjoule
