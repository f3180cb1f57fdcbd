#pragma once

#include <fmt/core.h>
#include <sys/stat.h>

#include <thread>

#include "core/system/clock.hpp"
#include "measure/sensors/meter.hpp"
#include "support/examples.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {

template <void (*discover)(const DiscoveryContext&, Discovery&)>
class BmcFixture : public testing::Test {
protected:
    BmcFixture() {
        here.sysroot = folder.path();
        here.use_bmc = true;
    }

    void look() {
        found = {};
        discover(here, found);
    }

    // "300 W", or the error. The meter is found on first use.
    std::string read() {
        if (found.meters.empty()) look();
        if (found.meters.size() != 1 || !found.absent.empty()) return "no meter";
        const auto reading = found.meters[0]->read();
        return reading ? fmt::format("{} W", reading->watts.value()) : reading.error().message;
    }

    // The first outcome that holds `wanted`, or the last one.
    std::string read_until(const std::string& wanted) {
        std::string outcome = read();
        for (const MonoTime deadline = mono_now() + 30s; !contains(outcome, wanted) && mono_now() < deadline;) {
            std::this_thread::sleep_for(10ms);
            outcome = read();
        }
        return outcome;
    }

    // "REASON | REMEDY"
    std::string absence() {
        look();
        if (!found.meters.empty() || found.absent.size() != 1) return "not absent";
        return found.absent[0].reason + " | " + found.absent[0].remedy;
    }

    std::string password_file(const std::string& content, mode_t mode = 0600) {
        folder.put("secret", content);
        chmod((folder / "secret").c_str(), mode);
        return folder / "secret";
    }

    Scratch folder;
    DiscoveryContext here;
    Discovery found;
};

}  // namespace sjoule::test
