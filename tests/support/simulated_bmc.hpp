#pragma once

#include <vector>

#include "settings/settings.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {

// OpenIPMI's ipmi_sim on a free loopback port. simulated/start-bmc describes `sensors` and the files in `folder`.
class SimulatedBmc {
public:
    explicit SimulatedBmc(const Scratch& folder, std::vector<std::string> sensors = {});
    SimulatedBmc(const SimulatedBmc&) = delete;
    SimulatedBmc& operator=(const SimulatedBmc&) = delete;
    ~SimulatedBmc();

    [[nodiscard]] IpmiSettings settings() const;
    void hang() const;
    void resume() const;

private:
    std::string folder_;
    int pid_ = 0;
};

}  // namespace sjoule::test
