find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(munge REQUIRED IMPORTED_TARGET munge)
pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)

# layer(NAME FOLDER file... USES target...): a static library that may use only what it lists.
function(layer name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" USES)
  list(TRANSFORM arg_UNPARSED_ARGUMENTS PREPEND ${PROJECT_SOURCE_DIR}/src/${folder}/)
  list(TRANSFORM arg_UNPARSED_ARGUMENTS APPEND .cpp)
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PUBLIC ${arg_USES})
endfunction()

# optional_headers(TARGET SOURCE NAME header...): with all of them, SOURCE is built with SJOULE_WITH_NAME.
# Such a library is loaded only where it is needed, so the build takes just its headers.
function(optional_headers target source name)
  foreach(header ${ARGN})
    string(REPLACE / _ variable ${name}_${header})
    find_path(${variable} ${header} PATH_SUFFIXES hdf5/serial)
    if(${variable})
      target_include_directories(${target} SYSTEM PRIVATE ${${variable}})
    elseif(SJOULE_TESTS)
      message(FATAL_ERROR "The tests need ${header}. Run tools/install-packages test.")
    else()
      message(STATUS "${header} was not found, so sjoule is built without ${name}")
      return()
    endif()
  endforeach()
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/${source} APPEND PROPERTY COMPILE_DEFINITIONS SJOULE_WITH_${name})
endfunction()

layer(model model accounted_job compact counters duration energy gpu_types hostlist intensity job_id job_request series sketch slurm_job
      text time_zone timestamp usage USES tl::expected)
layer(quantities model quantities USES fmt::fmt)
layer(ledger ledger baseline_learner ledger meter_tree odometer split track USES model)

add_subdirectory(advice)
add_subdirectory(history)
add_subdirectory(timeline)
add_subdirectory(policy)
add_subdirectory(planner)

layer(system system child_process command descriptor file identity local_socket local_zone log password_file reaped
      USES model)
add_subdirectory(counters)
add_subdirectory(sacct)
layer(settings settings advice_keys carbon_keys keys settings toml_table USES advice system fmt::fmt tomlplusplus::tomlplusplus)
layer(policy_settings settings policy_settings USES policy settings)
layer(sensors sensors amdgpu cgroup cgroup_paths cpu cray discover hwmon mounts nvml nvml_activity nvml_api power_model
      processes rapl traffic USES system fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
layer(slurm_files slurm ask_sacct conf_text gres invoke USES sacct system fmt::fmt)
layer(plugin_options settings plugin_options USES model)
target_compile_definitions(plugin_options PUBLIC SJOULE_PROGRAM="${CMAKE_INSTALL_FULL_BINDIR}/sjoule")
# libcurl and libfreeipmi are loaded only on a node that needs them, so the build takes just their headers.
layer(bmc sensors bmc energy_total ipmi redfish redfish_client redfish_documents redfish_search
      USES system fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_include_directories(bmc SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
target_link_libraries(sensors PUBLIC bmc)
find_path(FREEIPMI_INCLUDE_DIR freeipmi/freeipmi.h)
if(FREEIPMI_INCLUDE_DIR)
  target_sources(bmc PRIVATE sensors/ipmi_meter.cpp sensors/ipmi_sensors.cpp sensors/ipmi_session.cpp)
  target_include_directories(bmc SYSTEM PRIVATE ${FREEIPMI_INCLUDE_DIR})
  set_property(SOURCE sensors/ipmi.cpp PROPERTY COMPILE_DEFINITIONS SJOULE_WITH_FREEIPMI)
elseif(SJOULE_TESTS)
  message(FATAL_ERROR "The tests need FreeIPMI's headers. Run tools/install-packages test.")
else()
  message(STATUS "FreeIPMI's headers were not found, so sjoule will not read IPMI")
endif()
layer(wire_local wire hook_codec hook_notes USES system)
layer(wire_client wire accounted_codec history_routes http http_client signer
      USES history model nlohmann_json::nlohmann_json fmt::fmt CURL::libcurl PkgConfig::munge PkgConfig::nettle)
layer(render render advice_text array_text carbon_text figures findings headline history_json history_tables html inside_text job_list json
      ledger_table load_text policy_json policy_text project_findings project_html project_tables project_trends prometheus provenance report
      series_json simulation_text svg_chart table tables text_page text_table timeline_json usage when_text
      USES history planner timeline quantities model fmt::fmt nlohmann_json::nlohmann_json)
add_subdirectory(archive)
add_subdirectory(graph)
add_subdirectory(grid)
add_subdirectory(web)

layer(node node command_gpus command_run gpu_watch hardware hardware_search job_files job_memory job_recorder job_recorder_resume meter_bank meter_notes
      meter_thread sampler series_writer slurm_gpus slurm_node slurm_node_resume step_access step_watch traffic_watch
      USES counter_channel ledger sensors slurm_files Threads::Threads)
layer(service service accounted_attempts accounted_energy answers attempts carbon describe describe_accounted dump_source
      figures merge merge_counters merge_files merge_steps summaries USES advice history planner settings quantities)
layer(doctor doctor meter_checks plugin_checks slurm_checks USES node plugin_options)
target_compile_definitions(doctor PRIVATE SJOULE_PLUGIN="${CMAKE_INSTALL_PREFIX}/lib/sjoule/spank_sjoule.so")

add_executable(sjoule cli/accounting.cpp cli/advise.cpp cli/doctor.cpp cli/graph.cpp cli/history.cpp cli/import.cpp cli/intensities.cpp
               cli/jobs.cpp cli/load.cpp cli/main.cpp cli/moment.cpp cli/nodes.cpp cli/options.cpp cli/output.cpp cli/past_jobs.cpp cli/policy.cpp
               cli/report.cpp cli/run.cpp cli/selection.cpp cli/simulate.cpp cli/sources.cpp cli/usage.cpp cli/web.cpp cli/when.cpp)
target_link_libraries(sjoule PRIVATE archive counters doctor grid node service web settings wire_local wire_client CLI11::CLI11)
set_property(SOURCE cli/main.cpp hub/metrics.cpp settings/daemon_flags.cpp
             APPEND PROPERTY COMPILE_DEFINITIONS SJOULE_VERSION="${PROJECT_VERSION}")
install(TARGETS sjoule)
foreach(name jobload jobgraph)
  file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  file(CREATE_LINK sjoule ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} SYMBOLIC)
  install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} TYPE BIN)
endforeach()
if(SJOULE_CLIENT_ONLY)
  return()
endif()

find_package(Protobuf REQUIRED)
find_package(SQLite3 3.26 REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)
find_path(ASIO_INCLUDE_DIR asio/io_context.hpp REQUIRED)
find_path(SLURM_INCLUDE_DIR slurm/spank.h REQUIRED)

protobuf_generate_cpp(protocol_source protocol_header wire/sjoule.proto wire/checkpoint.proto)
add_library(protocol STATIC ${protocol_source})
target_include_directories(protocol SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(protocol PUBLIC protobuf::libprotobuf-lite)
target_compile_options(protocol PRIVATE -w)

layer(daemon_flags settings daemon_flags USES settings CLI11::CLI11)
layer(slurm slurm accounting client scancel sinfo squeue USES slurm_files fmt::fmt nlohmann_json::nlohmann_json)
layer(wire wire checkpoint_codec event_loop http_server link lobby messages records summary_codec uplink
      USES system wire_local wire_client protocol PkgConfig::microhttpd Threads::Threads)
target_include_directories(wire SYSTEM PRIVATE ${ASIO_INCLUDE_DIR})
layer(store store accounted_jobs backup baselines carbon job_summaries measurements node_ledger policy retention schema sealed_file
      series_blocks series_codec slurm_jobs
      spool sqlite store
      USES wire SQLite::SQLite3 PkgConfig::zstd)
layer(service_store service docket import job_query judged_attempt policy_replay policy_status store_source stored_carbon
      USES policy service store)
layer(hub hub agents allowances api carbon_api energy_counters grid_keeper history_api history_keeper lookup metrics policy_api policy_keeper portal
      portal_views post retention_keeper rule_book shift_keeper sign_in slurm_watch store_commands weekly_advice writer
      USES grid service_store policy_settings portal_pages slurm)

layer(file_watch sensors file_watch USES sensors)
find_program(BPF_COMPILER NAMES clang-19 clang)
if(BPF_COMPILER OR SJOULE_TESTS)
  optional_headers(file_watch sensors/file_watch.cpp LIBBPF bpf/libbpf.h)
endif()
if(LIBBPF_bpf_libbpf.h)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/file_watch.bpf.o)
  add_custom_command(OUTPUT ${object} ${object}.inc DEPENDS sensors/file_watch.bpf.c sensors/file_tally.h
                     COMMAND ${BPF_COMPILER} -target bpf -O2 -g -Wall -Werror -I${CMAKE_CURRENT_SOURCE_DIR}
                             -idirafter ${LIBBPF_bpf_libbpf.h} -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
                             -c ${CMAKE_CURRENT_SOURCE_DIR}/sensors/file_watch.bpf.c -o ${object}
                     COMMAND sh -c "od -An -v -tu1 ${object} | sed 's/[0-9][0-9]*/&,/g' >${object}.inc" VERBATIM)
  add_custom_target(bpf_program DEPENDS ${object}.inc)
  add_dependencies(file_watch bpf_program)
  target_include_directories(file_watch SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endif()

add_executable(sjouled agent/agent.cpp agent/handover.cpp agent/main.cpp)
target_link_libraries(sjouled PRIVATE file_watch node service render store daemon_flags)
add_executable(sjoule-hub hub/main.cpp)
target_link_libraries(sjoule-hub PRIVATE hub daemon_flags)

# It is loaded into Slurm's own programs, so it brings its C++ library with it and shows none of it.
function(plugin name slurm_headers)
  add_library(${name} MODULE spank/plugin.c spank/client_hooks.cpp spank/hooks.cpp spank/node_hooks.cpp
              spank/report_process.cpp)
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET default
                        LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/spank/exports.map ${ARGN})
  target_include_directories(${name} SYSTEM PRIVATE ${slurm_headers})
  target_link_libraries(${name} PRIVATE counter_channel plugin_options system wire_local)
  target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc
                      LINKER:-z,lazy,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/spank/exports.map)
endfunction()
plugin(spank_sjoule ${SLURM_INCLUDE_DIR})
# `tools/cluster --vm` puts its guest's headers there, and builds this.
plugin(spank_sjoule_vm ${CMAKE_BINARY_DIR}/vm-include EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)

install(TARGETS sjouled sjoule-hub DESTINATION ${CMAKE_INSTALL_SBINDIR})
install(TARGETS spank_sjoule DESTINATION lib/sjoule)
foreach(unit sjouled.service sjoule-hub.service)
  configure_file(../packaging/${unit} ${unit} @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${unit} DESTINATION lib/systemd/system)
endforeach()
set(SJOULE_CARBON_HOOK ${CMAKE_INSTALL_FULL_DATADIR}/sjoule/carbon.lua)
configure_file(../packaging/job_submit.lua job_submit.lua @ONLY)
install(FILES ../packaging/carbon.lua ${CMAKE_CURRENT_BINARY_DIR}/job_submit.lua
        DESTINATION ${CMAKE_INSTALL_DATADIR}/sjoule)
