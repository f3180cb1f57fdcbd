add_executable(sjoule accounting.cpp advise.cpp command_line.cpp doctor.cpp end_report.cpp forecast.cpp graph.cpp
               history.cpp import.cpp importer.cpp intensities.cpp jobs.cpp load.cpp main.cpp moment.cpp nodes.cpp
               options.cpp output.cpp past_jobs.cpp policy.cpp progress.cpp project_files.cpp report.cpp
               report_files.cpp report_output.cpp run.cpp selection.cpp simulate.cpp simulator.cpp sources.cpp
               terminal.cpp usage.cpp web.cpp when.cpp)
target_link_libraries(sjoule PRIVATE accounted_codec carbon_sources counters doctor hdf5_output hooks html merge node CLI11::CLI11)
target_compile_definitions(sjoule PRIVATE SJOULE_VERSION="${PROJECT_VERSION}")
foreach(name jobload jobgraph)
  file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  file(CREATE_LINK sjoule ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} SYMBOLIC)
endforeach()
