#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

namespace sjoule {

// By Slurm's name of each trackable resource, such as "cpu", "billing" or "gres/gpu". Memory is in MiB.
using TresCounts = std::map<std::string, double>;

// One job, as Slurm's controller has it at this moment.
struct JobAllowance {
    std::optional<std::chrono::minutes> time_limit;
    TresCounts allocated;
};

}  // namespace sjoule
