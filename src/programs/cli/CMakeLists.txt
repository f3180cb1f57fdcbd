add_executable(sjoule command_line.cpp main.cpp options.cpp
               advise.cpp budget.cpp check_gpus.cpp compare.cpp doctor.cpp erase.cpp graph.cpp import.cpp jobs.cpp
               load.cpp mark.cpp nodes.cpp policy.cpp report.cpp run.cpp simulate.cpp site.cpp suggest.cpp usage.cpp
               web.cpp when.cpp workflow.cpp)
set_property(SOURCE command_line.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(sjoule PRIVATE carbon_client counters delivery doctor job_csv node node_findings_text nodes_json requests
                      site_html CLI11::CLI11)
target_compile_definitions(sjoule PRIVATE SJOULE_VERSION="${PROJECT_VERSION}")
foreach(name jobload jobgraph)
  file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  file(CREATE_LINK sjoule ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} SYMBOLIC)
endforeach()
