layer(carbon_sources cached_forecast intensity_csv intensity_file intensity_json price_reader price_values readings
      request_schedule services slot_times stated_zone zone_database
      USES totals settings http quantities terminal_output)
find_path(CCTZ_INCLUDE_DIR cctz/time_zone.h REQUIRED)
find_library(CCTZ_LIBRARY cctz REQUIRED)
target_include_directories(carbon_sources SYSTEM PRIVATE ${CCTZ_INCLUDE_DIR})
target_link_libraries(carbon_sources INTERFACE ${CCTZ_LIBRARY})
