find_package(simdjson REQUIRED)

layer(sacct assembly attempts cells columns input json_job json_reader layout reader realign records row_id
      row_reader sharing stamps step_overlap step_totals table_reader tres values USES accounted_rules system fmt::fmt)
layer(accounted_codec accounted_codec USES model nlohmann_json::nlohmann_json)
target_link_libraries(sacct PRIVATE simdjson::simdjson)
target_link_libraries(accounted_codec PRIVATE simdjson::simdjson)
# [[gnu::flatten]] inlines every function that it can see, and in a batch that takes minutes.
set_property(SOURCE cells.cpp row_id.cpp row_reader.cpp stamps.cpp tres.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
