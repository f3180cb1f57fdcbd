#pragma once

#include <map>
#include <string>

#include "core/system/bounded_call.hpp"
#include "measure/sensors/meter.hpp"
#include "measure/sensors/transcript.hpp"

namespace sjoule {

// What a node's sensors said, in the form that docs/supported.md describes. It has only what is named in capture.cpp,
// so no password, address or process can get in.
class Capture {
public:
    using Files = std::map<std::string, std::string>;

    explicit Capture(Settings settings);

    // For the meters of the BMC.
    [[nodiscard]] const std::shared_ptr<Transcript>& transcript() const { return transcript_; }
    // Reads the kernel's files and NVML once more.
    void add_round(const Discovery& found);
    // What sjoule made of each meter.
    void note_watts(const Discovery& found, const std::vector<Result<double>>& watts);

    [[nodiscard]] std::string json(const Topology& topology) const;

private:
    struct Round {
        MonoTime at;
        Files files;
    };
    struct MeterRow {
        std::string name;
        std::string source;
        std::optional<double> watts;
    };

    Settings settings_;
    std::string sysroot_;
    std::shared_ptr<Transcript> transcript_ = std::make_shared<Transcript>();
    BoundedCall<Files> read_;
    std::vector<Round> rounds_;
    std::vector<MeterRow> meters_;
};

}  // namespace sjoule
