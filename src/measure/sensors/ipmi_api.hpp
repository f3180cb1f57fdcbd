#pragma once

#include <freeipmi/freeipmi.h>

#include <memory>

#include "core/system/shared_library.hpp"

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

}  // namespace sjoule::ipmi
