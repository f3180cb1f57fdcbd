find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)
find_program(MUNGED munged PATHS /usr/sbin REQUIRED)
find_program(BATS bats REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# The tests' own code takes a third of the time to compile this way; what they test stays optimised.
add_compile_options(-O0 -U_FORTIFY_SOURCE)

# Every .cpp file in these folders is a part of unit-tests. Each folder is a target, so that it is compiled in batches
# of its own.
add_executable(unit-tests)
add_library(tested INTERFACE)
target_include_directories(tested INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(tested SYSTEM INTERFACE ${SLURM_INCLUDE_DIR})
target_link_libraries(tested INTERFACE archive counters doctor hub node plugin_options GTest::gtest_main ${RAPIDCHECK})
foreach(folder advice doctor grid history hub inside ledger model node planner policy render sacct sensors service settings
               slurm spank store support system timeline wire)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/support/workload.cpp$")
  add_library(${folder}-tests OBJECT ${sources})
  target_link_libraries(${folder}-tests PUBLIC tested)
  target_link_libraries(unit-tests PRIVATE ${folder}-tests)
endforeach()
add_dependencies(unit-tests dcmi nvidia-ml spank_sjoule)
target_compile_definitions(support-tests PRIVATE SJOULE_MUNGED="${MUNGED}")
set_property(SOURCE support/paths.cpp PROPERTY COMPILE_DEFINITIONS
             SJOULE_SOURCE_DIR="${CMAKE_SOURCE_DIR}" SJOULE_BUILD_DIR="${CMAKE_BINARY_DIR}")
if(SJOULE_SANITIZE)
  # A sanitized program takes longer to start than most tests take to run, so each process runs a share of them.
  set(shards 16)
  math(EXPR last_shard "${shards} - 1")
  foreach(shard RANGE ${last_shard})
    add_test(NAME shard.${shard} COMMAND unit-tests)
    set_tests_properties(shard.${shard} PROPERTIES LABELS unit TIMEOUT 600
                         ENVIRONMENT "GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${shard}")
  endforeach()
else()
  gtest_discover_tests(unit-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS unit TIMEOUT 120)
endif()

add_executable(workload support/workload.cpp)

# suite(NAME FILE... [CLUSTER option...]): bats files, run here or inside a cluster of their own.
function(suite name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" CLUSTER)
  list(TRANSFORM arg_UNPARSED_ARGUMENTS PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  set(command ${BATS} --print-output-on-failure ${arg_UNPARSED_ARGUMENTS})
  if(DEFINED arg_CLUSTER OR CLUSTER IN_LIST arg_KEYWORDS_MISSING_VALUES)
    list(PREPEND command ${CMAKE_SOURCE_DIR}/tools/cluster run ${arg_CLUSTER})
  endif()
  # An emulated machine is slow even with a whole core, so it does not wait its turn.
  if(name MATCHES "^vm[.]")
    list(PREPEND command nice -n -10)
  endif()
  add_test(NAME ${name} COMMAND ${command} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT SJOULE_BUILD_DIR=${CMAKE_BINARY_DIR})
endfunction()

suite(cluster.defaults cluster/defaults.bats CLUSTER --defaults --simulate)
suite(cluster.advice cluster/advice.bats CLUSTER --simulate --config cluster/advice.toml)
suite(cluster.time-limit cluster/time_limit.bats CLUSTER)
suite(cluster.reports cluster/reports.bats CLUSTER)
suite(cluster.intact-output cluster/intact_output.bats CLUSTER)
suite(cluster.callers cluster/callers.bats CLUSTER)
suite(cluster.faults cluster/faults.bats CLUSTER)
suite(cluster.hardships cluster/hardships.bats CLUSTER --simulate)
suite(cluster.keeping cluster/keeping.bats CLUSTER --simulate --config cluster/keeping.toml)
suite(cluster.measurement cluster/measurement.bats CLUSTER)
suite(cluster.energy cluster/energy.bats CLUSTER --simulate)
suite(cluster.plain-site cluster/plain_site.bats
      CLUSTER --config cluster/plain_site.toml --slurm-conf cluster/plain_site.conf)
suite(cluster.meters cluster/meters.bats CLUSTER --simulate --config cluster/meters.toml --slurm-conf cluster/meters.conf)
suite(cluster.gpu-identity cluster/gpu_identity.bats CLUSTER --simulate)
suite(cluster.gpu-release cluster/gpu_release.bats CLUSTER --simulate)
suite(cluster.doctor cluster/doctor.bats CLUSTER --simulate)
suite(cluster.site cluster/site.bats CLUSTER --simulate --config cluster/site.toml --slurm-conf cluster/site.conf)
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
suite(cli.checks cli/checks.bats)
suite(cli.run cli/run.bats)
suite(cli.packages cli/packages.bats)
suite(cli.programs cli/programs.bats)
set_tests_properties(cluster.hardships cluster.meters cluster.portal PROPERTIES PROCESSORS 2)
# Its power readings are simulated by a process that must be scheduled on time.
set_tests_properties(cluster.energy PROPERTIES PROCESSORS 2 ENVIRONMENT
                     "SJOULE_BUILD_DIR=${CMAKE_BINARY_DIR};SJOULE_CLUSTER_RAPL_RANGE_JOULES=1000")

if(CMAKE_HOST_SYSTEM_PROCESSOR STREQUAL x86_64)
  suite(vm.core cluster/vm.bats cluster/vm_inside.bats CLUSTER --vm --simulate)
  suite(vm.gpus cluster/vm_gpus.bats CLUSTER --vm --simulate)
  suite(vm.tool cluster/vm_tool.bats)
  # The emulator keeps a core busy for longer than any other suite runs, so it starts first and beside no other emulator.
  # Inside it, asking often slows what is waited for.
  set_tests_properties(vm.tool vm.gpus vm.core PROPERTIES PROCESSORS 2 RESOURCE_LOCK emulator COST 1000 TIMEOUT 1800 ENVIRONMENT
                       "SJOULE_BUILD_DIR=${CMAKE_BINARY_DIR};PAUSE_SECONDS=1;PATIENCE_SECONDS=180")
endif()
