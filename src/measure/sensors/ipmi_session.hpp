#pragma once

#include <freeipmi/freeipmi.h>

#include <memory>

#include "core/system/shared_library.hpp"
#include "measure/sensors/bmc.hpp"
#include "measure/sensors/ipmi_meter.hpp"

namespace sjoule::ipmi {

struct Api {
    SharedLibrary library;

    SJOULE_IMPORT(ipmi_ctx_create);
    SJOULE_IMPORT(ipmi_ctx_destroy);
    SJOULE_IMPORT(ipmi_ctx_errnum);
    SJOULE_IMPORT(ipmi_ctx_strerror);
    SJOULE_IMPORT(ipmi_ctx_open_inband);
    SJOULE_IMPORT(ipmi_ctx_open_outofband_2_0);

    SJOULE_IMPORT(fiid_obj_create);
    SJOULE_IMPORT(fiid_obj_destroy);
    SJOULE_IMPORT(fiid_obj_get);
    SJOULE_IMPORT(tmpl_cmd_dcmi_get_power_reading_rs);
    SJOULE_IMPORT(ipmi_cmd_dcmi_get_power_reading);

    SJOULE_IMPORT(ipmi_sdr_ctx_create);
    SJOULE_IMPORT(ipmi_sdr_ctx_destroy);
    SJOULE_IMPORT(ipmi_sdr_ctx_errnum);
    SJOULE_IMPORT(ipmi_sdr_ctx_errormsg);
    SJOULE_IMPORT(ipmi_sdr_cache_create);
    SJOULE_IMPORT(ipmi_sdr_cache_open);
    SJOULE_IMPORT(ipmi_sdr_cache_next);
    SJOULE_IMPORT(ipmi_sdr_cache_record_read);
    SJOULE_IMPORT(ipmi_sdr_parse_record_id_and_type);
    SJOULE_IMPORT(ipmi_sdr_parse_sensor_units);
    SJOULE_IMPORT(ipmi_sdr_parse_id_string);
    SJOULE_IMPORT(ipmi_sdr_parse_entity_id_instance_type);

    SJOULE_IMPORT(ipmi_sensor_read_ctx_create);
    SJOULE_IMPORT(ipmi_sensor_read_ctx_destroy);
    SJOULE_IMPORT(ipmi_sensor_read_ctx_errnum);
    SJOULE_IMPORT(ipmi_sensor_read_ctx_errormsg);
    SJOULE_IMPORT(ipmi_sensor_read_ctx_set_flags);
    SJOULE_IMPORT(ipmi_sensor_read);
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, void (*)(Handle)>;

// A connection to one BMC, which can be closed and opened again.
class Session {
public:
    Session(const Api& api, IpmiTarget target);

    // Keeps an open session unless it has lain idle for too long.
    BmcResult<> ensure_open(const std::string& password);
    void close() { context_.reset(); }
    void note_answer();

    [[nodiscard]] const Api& api() const { return api_; }
    [[nodiscard]] ipmi_ctx_t context() const { return context_.get(); }
    [[nodiscard]] const IpmiSettings& settings() const { return target_.settings; }
    // "the BMC at node1-bmc"
    [[nodiscard]] std::string subject() const;

    // Of the last command: that the BMC answered, and does not do it.
    [[nodiscard]] bool was_declined() const;
    // Of the last command: that no answer came.
    [[nodiscard]] bool was_unanswered() const;
    // Explains why the last command failed.
    [[nodiscard]] tl::unexpected<BmcFault> fault() const;

private:
    [[nodiscard]] BmcResult<> open_device() const;
    BmcResult<> log_in(const std::string& password);
    [[nodiscard]] Duration longest_idle() const;

    Api api_;
    IpmiTarget target_;
    Owned<ipmi_ctx_t> context_;
    MonoTime answered_at_;
};

}  // namespace sjoule::ipmi
