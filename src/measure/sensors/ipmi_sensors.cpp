#include "measure/sensors/ipmi_sensors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "measure/sensors/transcript.hpp"

namespace sjoule::ipmi {
namespace {

// A record has no field for "the whole node": processors' and fans' sensors are filed under the system board too.
bool covers_whole_node(const PowerSensor& sensor) { return !sensor.of_power_supply && names_whole_node(sensor.name); }

std::optional<PowerSensor> as_power_sensor(const Api& api, ipmi_sdr_ctx_t catalogue, std::vector<std::uint8_t> record) {
    const void* bytes = record.data();
    const auto size = static_cast<unsigned>(record.size());
    std::uint8_t type = 0;
    std::uint8_t percentage = 0;
    std::uint8_t modifier = 0;
    std::uint8_t unit = 0;
    std::uint8_t entity = 0;
    std::array<char, IPMI_SDR_MAX_ID_STRING_LENGTH + 1> name{};
    // Only a full record says how to scale a reading.
    if (api.ipmi_sdr_parse_record_id_and_type(catalogue, bytes, size, nullptr, &type) < 0 ||
        type != IPMI_SDR_FORMAT_FULL_SENSOR_RECORD ||
        api.ipmi_sdr_parse_sensor_units(catalogue, bytes, size, &percentage, &modifier, nullptr, &unit, nullptr) < 0 ||
        api.ipmi_sdr_parse_entity_id_instance_type(catalogue, bytes, size, &entity, nullptr, nullptr) < 0 ||
        api.ipmi_sdr_parse_id_string(catalogue, bytes, size, name.data(), name.size() - 1) < 0) {
        return std::nullopt;
    }
    if (unit != IPMI_SENSOR_UNIT_WATTS || percentage != 0 || modifier != 0) return std::nullopt;
    return PowerSensor{std::string{trim(name.data())}, entity == IPMI_ENTITY_ID_POWER_SUPPLY, std::move(record)};
}

BmcResult<std::vector<PowerSensor>> list_power_sensors(const Session& session) {
    const Api& api = session.api();
    // FreeIPMI knows many BMCs' quirks in handing over the catalogue, but will put it only in a named file.
    const Descriptor memory = memory_file("sjoule-sdr");
    const Owned<ipmi_sdr_ctx_t> catalogue{api.ipmi_sdr_ctx_create(), api.ipmi_sdr_ctx_destroy};
    if (!memory || !catalogue) return passing_fault("there is no room for the sensors of " + session.subject());
    const std::string path = fmt::format("/proc/self/fd/{}", memory.get());
    constexpr int flags = IPMI_SDR_CACHE_CREATE_FLAGS_OVERWRITE | IPMI_SDR_CACHE_CREATE_FLAGS_DUPLICATE_RECORD_ID |
                          IPMI_SDR_CACHE_CREATE_FLAGS_ASSUME_MAX_SDR_RECORD_COUNT;
    std::vector<PowerSensor> sensors;
    if (api.ipmi_sdr_cache_create(catalogue.get(), session.context(), path.c_str(), flags, nullptr, nullptr) < 0 ||
        api.ipmi_sdr_cache_open(catalogue.get(), nullptr, path.c_str()) < 0) {
        if (session.was_unanswered()) return session.fault();
        const bool empty = api.ipmi_sdr_ctx_errnum(catalogue.get()) == IPMI_SDR_ERR_CACHE_CREATE_INVALID_RECORD_COUNT;
        if (empty || session.was_declined()) return sensors;
        return no_reading(fmt::format("cannot list the sensors of {}: {}", session.subject(),
                                      api.ipmi_sdr_ctx_errormsg(catalogue.get())));
    }
    do {
        std::vector<std::uint8_t> record(IPMI_SDR_MAX_RECORD_LENGTH);
        const int size = api.ipmi_sdr_cache_record_read(catalogue.get(), record.data(), IPMI_SDR_MAX_RECORD_LENGTH);
        if (size <= 0) continue;
        record.resize(static_cast<std::size_t>(size));
        if (auto sensor = as_power_sensor(api, catalogue.get(), std::move(record))) sensors.push_back(*sensor);
    } while (api.ipmi_sdr_cache_next(catalogue.get()) == 1);
    return sensors;
}

}  // namespace

BmcResult<PowerSensor> find_power_sensor(const Session& session, Transcript* transcript) {
    const auto sensors = list_power_sensors(session);
    if (!sensors) return tl::unexpected{sensors.error()};
    if (transcript != nullptr) {
        for (const PowerSensor& sensor : *sensors) {
            transcript->note(fmt::format("ipmi/{}/{}", sensor.of_power_supply ? "supply" : "sensor", sensor.name),
                             fmt::format("{:.0f}", read_sensor(session, sensor).value_or(std::nullopt).value_or(0)));
        }
    }
    const std::string& wanted = session.settings().sensor;
    std::vector<std::string> names;
    std::vector<PowerSensor> matches;
    for (const PowerSensor& sensor : *sensors) {
        names.push_back(sensor.name);
        if (wanted.empty() ? covers_whole_node(sensor) : sensor.name == wanted) matches.push_back(sensor);
    }
    if (matches.size() == 1) return matches.front();
    if (names.empty()) {
        return no_reading(fmt::format("{} has {}no sensor in watts. Set ipmi.enabled = false to stop asking it",
                                      session.subject(), wanted.empty() ? "no DCMI power reading and " : ""));
    }
    const std::string cause =
        wanted.empty()
            ? "no DCMI power reading, and no one sensor that is plainly the whole node's"
            : fmt::format("{} sensor in watts named \"{}\"", matches.empty() ? "no" : "more than one", wanted);
    return no_reading(fmt::format("{} has {}. If one of these covers the whole node, name it in ipmi.sensor: {}",
                                  session.subject(), cause, quoted_list(names)));
}

BmcResult<std::optional<double>> read_sensor(const Session& session, const PowerSensor& sensor) {
    const Api& api = session.api();
    const Owned<ipmi_sensor_read_ctx_t> reader{api.ipmi_sensor_read_ctx_create(session.context()),
                                               api.ipmi_sensor_read_ctx_destroy};
    if (!reader) return passing_fault("FreeIPMI is out of memory");
    // Some sensors sit behind another controller, and HP has filed analogue ones as discrete.
    api.ipmi_sensor_read_ctx_set_flags(reader.get(),
                                       IPMI_SENSOR_READ_FLAGS_BRIDGE_SENSORS | IPMI_SENSOR_READ_FLAGS_DISCRETE_READING);
    std::uint8_t raw = 0;
    std::uint16_t events = 0;
    double* allocated = nullptr;
    const int status = api.ipmi_sensor_read(reader.get(), sensor.record.data(),
                                            static_cast<unsigned>(sensor.record.size()), 0, &raw, &allocated, &events);
    const Owned<void*> release{allocated, std::free};
    if (status >= 0) {
        // At the top of its one byte, a sensor says only that the power is at least that much.
        const bool usable = status == 1 && allocated != nullptr && *allocated > 0 && raw != UINT8_MAX;
        return usable ? std::optional{*allocated} : std::nullopt;
    }
    if (session.was_unanswered()) return session.fault();
    const int code = api.ipmi_sensor_read_ctx_errnum(reader.get());
    if (code == IPMI_SENSOR_READ_ERR_SENSOR_READING_UNAVAILABLE || code == IPMI_SENSOR_READ_ERR_NODE_BUSY ||
        code == IPMI_SENSOR_READ_ERR_SENSOR_SCANNING_DISABLED) {
        return std::nullopt;
    }
    return no_reading(fmt::format("cannot read the sensor \"{}\" of {}: {}", printable(sensor.name), session.subject(),
                                  api.ipmi_sensor_read_ctx_errormsg(reader.get())));
}

}  // namespace sjoule::ipmi
