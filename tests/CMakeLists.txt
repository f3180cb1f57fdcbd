find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)
find_program(MUNGED munged PATHS /usr/sbin REQUIRED)
find_program(BATS bats REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# The tests' own code takes a third of the time to compile this way; what they test stays optimised.
add_compile_options(-O0 -U_FORTIFY_SOURCE)

add_executable(unit-tests
  support/leak_suppressions.cpp support/munged.cpp support/scratch.cpp
  doctor/doctor_test.cpp hub/hub_test.cpp hub/limits_test.cpp hub/outage_test.cpp hub/sign_in_test.cpp
  ledger/closure_test.cpp ledger/ledger_test.cpp ledger/meter_tree_test.cpp ledger/odometer_test.cpp
  model/model_test.cpp node/faults_test.cpp node/job_memory_test.cpp node/node_test.cpp node/resume_test.cpp
  node/packed_series_test.cpp node/series_writer_test.cpp render/render_test.cpp
  sensors/cgroup_test.cpp sensors/cpu_meters_test.cpp sensors/gpu_meters_test.cpp sensors/node_meters_test.cpp
  sensors/replay_test.cpp service/history_test.cpp service/merge_test.cpp
  settings/settings_test.cpp slurm/slurm_test.cpp spank/spank_test.cpp store/keeping_test.cpp store/store_test.cpp
  wire/http_client_test.cpp wire/messages_test.cpp)
target_include_directories(unit-tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(unit-tests PRIVATE doctor hub node plugin_options settings GTest::gtest_main ${RAPIDCHECK})
add_dependencies(unit-tests nvidia-ml spank_sjoule)
target_include_directories(unit-tests SYSTEM PRIVATE ${SLURM_INCLUDE_DIR})
set_property(SOURCE doctor/doctor_test.cpp PROPERTY COMPILE_DEFINITIONS
             SJOULE_PLUGIN_DIR="$<TARGET_FILE_DIR:spank_sjoule>")
set_property(SOURCE support/munged.cpp PROPERTY COMPILE_DEFINITIONS SJOULE_MUNGED="${MUNGED}")
set_property(SOURCE sensors/cpu_meters_test.cpp sensors/gpu_meters_test.cpp sensors/node_meters_test.cpp
             sensors/replay_test.cpp PROPERTY COMPILE_DEFINITIONS SJOULE_SIMULATED_NVML="$<TARGET_FILE:nvidia-ml>")
set_property(SOURCE sensors/replay_test.cpp APPEND PROPERTY COMPILE_DEFINITIONS SJOULE_SOURCE_DIR="${CMAKE_SOURCE_DIR}")
target_sources(unit-tests PRIVATE support/redfish_server.cpp support/simulated_bmc.cpp
  sensors/bmc_test.cpp sensors/ipmi_test.cpp sensors/redfish_test.cpp)
add_dependencies(unit-tests dcmi)
set_property(SOURCE support/simulated_bmc.cpp PROPERTY COMPILE_DEFINITIONS
             SJOULE_START_BMC="${CMAKE_CURRENT_SOURCE_DIR}/simulated/start-bmc" SJOULE_BUILD_DIR="${CMAKE_BINARY_DIR}")
add_subdirectory(advice)
add_subdirectory(grid)
add_subdirectory(history)
add_subdirectory(inside)
add_subdirectory(planner)
add_subdirectory(policy)
add_subdirectory(sacct)
add_subdirectory(timeline)
gtest_discover_tests(unit-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS unit TIMEOUT 120)

add_executable(workload support/workload.cpp)

# suite(NAME FILE... [CLUSTER option...]): bats files, run here or inside a cluster of their own.
function(suite name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" CLUSTER)
  list(TRANSFORM arg_UNPARSED_ARGUMENTS PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  set(command ${BATS} --print-output-on-failure ${arg_UNPARSED_ARGUMENTS})
  if(DEFINED arg_CLUSTER OR CLUSTER IN_LIST arg_KEYWORDS_MISSING_VALUES)
    list(PREPEND command ${CMAKE_SOURCE_DIR}/tools/cluster run ${arg_CLUSTER})
  endif()
  add_test(NAME ${name} COMMAND ${command} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT SJOULE_BUILD_DIR=${CMAKE_BINARY_DIR})
endfunction()

suite(cluster.time-limit cluster/time_limit.bats CLUSTER)
suite(cluster.reports cluster/reports.bats CLUSTER)
suite(cluster.faults cluster/faults.bats CLUSTER)
suite(cluster.hardships cluster/hardships.bats CLUSTER --simulate)
suite(cluster.keeping cluster/keeping.bats CLUSTER --simulate --config cluster/keeping.toml)
suite(cluster.measurement cluster/measurement.bats CLUSTER)
suite(cluster.energy cluster/energy.bats CLUSTER --simulate)
suite(cluster.plain-site cluster/plain_site.bats
      CLUSTER --config cluster/plain_site.toml --slurm-conf cluster/plain_site.conf)
suite(cluster.meters cluster/meters.bats CLUSTER --simulate --config cluster/meters.toml --slurm-conf cluster/meters.conf)
suite(cluster.doctor cluster/doctor.bats CLUSTER --simulate)
suite(cluster.site cluster/site.bats CLUSTER --simulate --slurm-conf cluster/site.conf)
suite(cluster.history cluster/history.bats CLUSTER --config cluster/history.toml)
suite(cluster.views cluster/views.bats CLUSTER --simulate --config cluster/views.toml)
suite(cluster.portal cluster/portal.bats CLUSTER --simulate --config cluster/views.toml)
suite(cluster.policy cluster/policy.bats CLUSTER --simulate)
suite(cluster.policy-faults cluster/policy_faults.bats CLUSTER --simulate --slurm-conf cluster/policy_faults.conf)
suite(cluster.carbon cluster/carbon.bats CLUSTER --simulate --config cluster/carbon.toml)
suite(cluster.carbon-delay cluster/carbon_delay.bats CLUSTER --config cluster/carbon.toml)
suite(cluster.inside cluster/inside.bats CLUSTER --simulate)
suite(cluster.tool cluster/tool.bats)
suite(cli.accounting cli/accounting.bats)
suite(cli.carbon cli/carbon.bats)
suite(cli.run cli/run.bats)
suite(cli.packages cli/packages.bats)
suite(cli.programs cli/programs.bats)
set_tests_properties(cluster.hardships cluster.meters cluster.portal PROPERTIES PROCESSORS 2)
# Its power readings are simulated by a process that must be scheduled on time.
set_tests_properties(cluster.energy PROPERTIES PROCESSORS 2 ENVIRONMENT
                     "SJOULE_BUILD_DIR=${CMAKE_BINARY_DIR};SJOULE_CLUSTER_RAPL_RANGE_JOULES=1000")

if(CMAKE_HOST_SYSTEM_PROCESSOR STREQUAL x86_64)
  suite(vm.tool cluster/vm_tool.bats)
  suite(vm.core cluster/vm.bats cluster/vm_inside.bats CLUSTER --vm --simulate)
  # The emulator needs a core to itself, and inside it, asking often slows what is waited for.
  set_tests_properties(vm.tool vm.core PROPERTIES RUN_SERIAL ON TIMEOUT 1800 ENVIRONMENT
                       "SJOULE_BUILD_DIR=${CMAKE_BINARY_DIR};PAUSE_SECONDS=1;PATIENCE_SECONDS=180")
endif()
