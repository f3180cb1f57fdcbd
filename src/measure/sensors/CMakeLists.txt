layer(sensors amdgpu amdgpu_metrics cgroup cgroup_paths cpu cpu_gauges cray discover freezer_watch hwmon mounts nvml
      nvml_activity nvml_api nvml_driver power_model processes rapl task_clock traffic unwaited
      USES system fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
# libcurl and libfreeipmi are loaded only on a node that needs them, so the build takes just their headers.
layer(bmc bmc energy_total ipmi redfish redfish_client redfish_documents redfish_search
      USES system fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_include_directories(bmc SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
target_link_libraries(sensors PUBLIC bmc)
find_path(FREEIPMI_INCLUDE_DIR freeipmi/freeipmi.h)
if(FREEIPMI_INCLUDE_DIR)
  target_sources(bmc PRIVATE ipmi_meter.cpp ipmi_sensors.cpp ipmi_session.cpp)
  target_include_directories(bmc SYSTEM PRIVATE ${FREEIPMI_INCLUDE_DIR})
  target_compile_definitions(bmc PRIVATE SJOULE_WITH_FREEIPMI)
elseif(SJOULE_TESTS)
  message(FATAL_ERROR "The tests need FreeIPMI's headers. Run tools/install-packages test.")
else()
  message(STATUS "FreeIPMI's headers were not found, so sjoule will not read IPMI")
endif()

if(SJOULE_CLIENT_ONLY)
  return()
endif()

layer(file_watch file_watch USES sensors)
find_program(BPF_COMPILER NAMES clang-19 clang)
if(BPF_COMPILER OR SJOULE_TESTS)
  optional_headers(file_watch LIBBPF bpf/libbpf.h)
endif()
if(LIBBPF_bpf_libbpf.h)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/file_watch.bpf.o)
  add_custom_command(OUTPUT ${object} ${object}.inc DEPENDS file_watch.bpf.c file_tally.h
                     COMMAND ${BPF_COMPILER} -target bpf -O2 -g -Wall -Werror -I${PROJECT_SOURCE_DIR}/src
                             -idirafter ${LIBBPF_bpf_libbpf.h} -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
                             -c ${CMAKE_CURRENT_SOURCE_DIR}/file_watch.bpf.c -o ${object}
                     COMMAND sh -c "od -An -v -tu1 ${object} | sed 's/[0-9][0-9]*/&,/g' >${object}.inc" VERBATIM)
  add_custom_target(bpf_program DEPENDS ${object}.inc)
  add_dependencies(file_watch bpf_program)
  target_include_directories(file_watch SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endif()
