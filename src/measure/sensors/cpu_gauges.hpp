#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace sjoule {

struct CpuGaugeReading {
    std::optional<double> celsius;    // Of the hottest socket.
    std::optional<double> megahertz;  // Of the slowest socket.
};

// The temperature and the clock of a node's CPUs. A reading can take 10 ms for each CPU, or hang in the firmware.
class CpuGauges {
public:
    explicit CpuGauges(std::string sysroot) : sysroot_{std::move(sysroot)} {}

    CpuGaugeReading read();

private:
    void find_clocks();

    std::string sysroot_;
    std::map<std::string, std::vector<std::string>> clock_files_by_socket_;
};

}  // namespace sjoule
