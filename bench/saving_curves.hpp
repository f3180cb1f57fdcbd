#pragma once

#include <string>
#include <vector>

#include "core/model/result.hpp"
#include "support/slowed_job.hpp"

namespace sjoule {

struct Workload {
    std::string device;  // With its source and its control, as a row of the results names it.
    bool is_clock = false;
    double rest_watts = 0;  // The part of each setting's watts that is not the device's.
    Curve curve;
};

// Reads measured curves from a CSV file. docs/saving-results.md has the columns.
Result<std::vector<Workload>> read_curves(const std::string& path);

// Curves from a textbook's model of a device, always the same ones.
std::vector<Workload> model_curves();

}  // namespace sjoule
