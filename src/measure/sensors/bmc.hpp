#pragma once

#include "measure/sensors/meter.hpp"

// What the meters that ask a node's management controller have in common.
namespace sjoule {

struct BmcFault {
    enum class Kind : std::uint8_t { passing, no_reading, login_refused };
    Kind kind = Kind::passing;
    std::string message;
};

template <class T = void>
using BmcResult = tl::expected<T, BmcFault>;

tl::unexpected<BmcFault> passing_fault(std::string message);
tl::unexpected<BmcFault> no_reading(std::string message);
tl::unexpected<BmcFault> login_refused(std::string message);

// When a BMC may be asked again after a fault.
class Backoff {
public:
    void note_fault(BmcFault::Kind kind, MonoTime now);
    [[nodiscard]] bool holds(MonoTime now) const { return now < until_; }

private:
    std::optional<MonoTime> without_reading_since_;
    MonoTime until_;
};

class BmcMeter : public Meter {
public:
    // `password_file` is empty where no login is needed.
    BmcMeter(MeterInfo info, std::string password_file);

    Result<Reading> read() final;

private:
    // More than zero.
    virtual BmcResult<double> ask_watts(const std::string& password) = 0;

    std::string password_file_;
    std::string password_;
    Backoff backoff_;
    std::string last_fault_;
};

MeterInfo describe_bmc_meter(std::string name, std::string source, Duration interval);

// Puts the node's name for each "{node}".
std::string for_node(std::string pattern, const std::string& node);

// Why the settings under `section` cannot give a login, if they cannot.
std::optional<Absence> login_problem(const std::string& source, const std::string& section, const std::string& user,
                                     const std::string& password_file);

// Whether a sensor's name is one that makers give to the whole node's power, such as "PWR_SYSTEM".
bool names_whole_node(std::string_view sensor);

// Names that a BMC supplied, sorted, in quotes and safe to log.
std::string quoted_list(std::vector<std::string> names);

}  // namespace sjoule
