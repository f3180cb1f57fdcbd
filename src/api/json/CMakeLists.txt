find_package(simdjson REQUIRED)

layer(json history_json job_writer json policy_json series_json timeline_json
      USES text_output nlohmann_json::nlohmann_json)
# In a batch, the compiler would reach its limit on inlining.
set_property(SOURCE job_writer.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
layer(job_reader job_reader USES json)
target_link_libraries(job_reader PRIVATE simdjson::simdjson)
layer(nodes_json nodes_json USES health json)
layer(workflow_json workflow_json USES json workflow_text)
layer(site_json site_json USES json site_report)
