#include "measure/sensors/ipmi_meter.hpp"

#include <fmt/core.h>

#include "core/model/text.hpp"
#include "measure/sensors/ipmi_sensors.hpp"
#include "measure/sensors/transcript.hpp"

namespace sjoule {
namespace {

struct DcmiPower {
    double watts = 0;
    bool active = false;
};

// Empty if the BMC declines the command.
BmcResult<std::optional<DcmiPower>> read_dcmi(const ipmi::Session& session) {
    const ipmi::Api& api = session.api();
    const ipmi::Owned<fiid_obj_t> reply{api.fiid_obj_create(*api.tmpl_cmd_dcmi_get_power_reading_rs),
                                        api.fiid_obj_destroy};
    if (!reply) return passing_fault("FreeIPMI is out of memory");
    if (api.ipmi_cmd_dcmi_get_power_reading(session.context(), IPMI_DCMI_POWER_READING_MODE_SYSTEM_POWER_STATISTICS, 0,
                                            reply.get()) < 0) {
        if (session.was_declined()) return std::nullopt;
        return session.fault();
    }
    // The reply's average is over a period of the BMC's choosing, which may be a month.
    std::uint64_t watts = 0;
    std::uint64_t active = 0;
    if (api.fiid_obj_get(reply.get(), "current_power", &watts) != 1 ||
        api.fiid_obj_get(reply.get(), "power_reading_state.power_measurement", &active) != 1) {
        return std::nullopt;
    }
    return DcmiPower{static_cast<double>(watts), active != 0};
}

class IpmiMeter final : public BmcMeter {
public:
    IpmiMeter(MeterInfo info, const ipmi::Api& api, const IpmiTarget& target)
        : BmcMeter{std::move(info), target.settings.password_file},
          session_{api, target},
          transcript_{target.transcript} {}

private:
    BmcResult<double> ask_watts(const std::string& password) override {
        return session_.ensure_open(password).and_then([this] { return uses_sensor_ ? ask_sensor() : ask_dcmi(); });
    }

    BmcResult<double> ask_dcmi() {
        const auto reply = read_dcmi(session_);
        if (!reply) return start_afresh(reply.error());
        session_.note_answer();
        if (!*reply) {
            if (!dcmi_has_worked_) return ask_sensor();
            return no_reading(session_.subject() +
                              " has stopped giving its DCMI power reading. If that lasts, set ipmi.sensor");
        }
        const DcmiPower power = **reply;
        if (transcript_)
            transcript_->note("ipmi/dcmi", fmt::format("{:.0f} {}", power.watts, power.active ? "active" : "inactive"));
        if (power.watts <= 0) {
            return sensor_instead(
                "gives 0 W by DCMI, so it has no meter there. If it has a sensor for the whole node, name it in "
                "ipmi.sensor");
        }
        if (!power.active && !session_.settings().ignore_inactive) {
            return sensor_instead(
                "says that its power measurement is off. If its watts follow the load all the same, set "
                "ipmi.ignore_inactive = true");
        }
        dcmi_has_worked_ = true;
        return power.watts;
    }

    // OpenBMC answers DCMI even where only a sensor has the power.
    BmcResult<double> sensor_instead(const char* fault_of_dcmi) {
        const std::string message = session_.subject() + " " + fault_of_dcmi;
        if (dcmi_has_worked_) return no_reading(message);
        return ask_sensor().map_error([&](const BmcFault& fault) {
            return fault.kind == BmcFault::Kind::no_reading ? BmcFault{fault.kind, message} : fault;
        });
    }

    BmcResult<double> ask_sensor() {
        if (!sensor_) {
            auto found = ipmi::find_power_sensor(session_, transcript_.get());
            if (!found) return start_afresh(found.error());
            sensor_ = std::move(*found);
        }
        const auto watts = ipmi::read_sensor(session_, *sensor_);
        if (!watts) return start_afresh(watts.error());
        session_.note_answer();
        if (!*watts) {
            return no_reading(fmt::format(
                "the sensor \"{}\" of {} gives no value, 0 W or the top of its range. If that lasts, set ipmi.sensor",
                printable(sensor_->name), session_.subject()));
        }
        uses_sensor_ = true;
        return **watts;
    }

    // A late answer would be taken for that of the next question, and new firmware may number its sensors anew.
    tl::unexpected<BmcFault> start_afresh(const BmcFault& fault) {
        session_.close();
        sensor_.reset();
        return tl::unexpected{fault};
    }

    ipmi::Session session_;
    std::shared_ptr<Transcript> transcript_;
    std::optional<ipmi::PowerSensor> sensor_;
    // Whichever gives watts first is kept, as the two may measure on different sides of the power supplies.
    bool uses_sensor_ = !session_.settings().sensor.empty();
    bool dcmi_has_worked_ = false;
};

}  // namespace

std::shared_ptr<Meter> make_ipmi_meter(MeterInfo info, const IpmiTarget& target, const std::string& library) {
    const ipmi::Api api{SharedLibrary{library.c_str()}};
    if (!api.library.complete()) return nullptr;
    return std::make_shared<IpmiMeter>(std::move(info), api, target);
}

}  // namespace sjoule
