add_executable(hub-load hub_load.cpp)
target_link_libraries(hub-load PRIVATE link http job_reader settings)
set_target_properties(hub-load PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The figures are for `make bench`. This only keeps the benchmark working, and checks that nothing is lost.
add_test(NAME bench.hub-load
         COMMAND ${CMAKE_SOURCE_DIR}/tools/cluster run ${CMAKE_CURRENT_SOURCE_DIR}/hub-load.sh $<TARGET_FILE:hub-load> 1000 8 10)
set_tests_properties(bench.hub-load PROPERTIES TIMEOUT 600 PROCESSORS 3 ENVIRONMENT SJOULE_BUILD_DIR=${CMAKE_BINARY_DIR})

add_executable(running-load running_load.cpp)
target_link_libraries(running-load PRIVATE job_reader link http json settings)
set_target_properties(running-load PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(attribution attribution.cpp simulated_node.cpp)
target_link_libraries(attribution PRIVATE ledger system fmt::fmt)
set_target_properties(attribution PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# It is seeded and has no clock, so the manual's table must be just what it prints.
add_test(NAME bench.attribution
         COMMAND bash -o pipefail -c "$<TARGET_FILE:attribution> | diff - <(grep -A13 '^| Load ' docs/ledger.md)"
         WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})

add_executable(health-limits health_limits.cpp ../tests/health/seeded_cluster.cpp)
target_include_directories(health-limits PRIVATE ../tests)
target_link_libraries(health-limits PRIVATE ledger)
set_target_properties(health-limits PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(sacct-dump sacct_dump.cpp)
target_link_libraries(sacct-dump PRIVATE model fmt::fmt)
set_target_properties(sacct-dump PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# This too only keeps the benchmark working, and checks its total against awk's.
add_test(NAME bench.sacct COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/sacct-speed.sh ${CMAKE_BINARY_DIR} 30000 1)
add_test(NAME bench.jobs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/jobs-speed.sh ${CMAKE_BINARY_DIR} 3000 1)

add_executable(replay-job replay_job.cpp)
target_link_libraries(replay-job PRIVATE store settings)
set_target_properties(replay-job PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME bench.job-views
         COMMAND ${CMAKE_SOURCE_DIR}/tools/cluster run --simulate ${CMAKE_CURRENT_SOURCE_DIR}/job-views.sh ${CMAKE_BINARY_DIR} 1)
set_tests_properties(bench.job-views PROPERTIES TIMEOUT 900 ENVIRONMENT SJOULE_BUILD_DIR=${CMAKE_BINARY_DIR})

add_executable(fill-gpu-store fill_gpu_store.cpp)
target_link_libraries(fill-gpu-store PRIVATE store_queries)
set_target_properties(fill-gpu-store PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(plan-speed plan_speed.cpp)
target_link_libraries(plan-speed PRIVATE planner system)
set_target_properties(plan-speed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME bench.plan-speed COMMAND plan-speed)
add_test(NAME bench.carbon
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/carbon.sh ${CMAKE_BINARY_DIR} ${CMAKE_SOURCE_DIR}/../shared/data 4 FR)
set_tests_properties(bench.carbon PROPERTIES SKIP_REGULAR_EXPRESSION "The traces are not at")

add_executable(savings-plan savings_plan.cpp ../tests/site/plan/made_up_cluster.cpp ../tests/site/plan/made_up_year.cpp)
target_include_directories(savings-plan PRIVATE ../tests)
target_link_libraries(savings-plan PRIVATE site_plan sacct)
set_target_properties(savings-plan PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME bench.savings-plan COMMAND savings-plan speed 20000)
add_test(NAME bench.site COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/site-speed.sh ${CMAKE_BINARY_DIR} 10000)

add_executable(file-watch-cost file_watch_cost.cpp)
find_library(BPF_LIBRARY bpf REQUIRED)
target_link_libraries(file-watch-cost PRIVATE file_watch ${BPF_LIBRARY})
set_target_properties(file-watch-cost PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_executable(bare-reads bare_reads.cpp)
target_link_libraries(bare-reads PRIVATE sensors)
add_executable(loaded-node loaded_node.cpp ../tests/support/redfish_server.cpp ../tests/support/scratch.cpp)
target_include_directories(loaded-node PRIVATE ../tests)
target_link_libraries(loaded-node PRIVATE hooks http_server)
set_target_properties(bare-reads loaded-node PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME bench.counters-cost COMMAND ${CMAKE_SOURCE_DIR}/tools/cluster run ${CMAKE_CURRENT_SOURCE_DIR}/counters-cost.sh 2)
set_tests_properties(bench.counters-cost PROPERTIES TIMEOUT 900 ENVIRONMENT SJOULE_BUILD_DIR=${CMAKE_BINARY_DIR})

add_executable(series-size series_size.cpp ../tests/support/scratch.cpp)
target_include_directories(series-size PRIVATE ../tests)
target_link_libraries(series-size PRIVATE store)
add_executable(redfish-captures redfish_captures.cpp ../tests/support/redfish_server.cpp ../tests/support/scratch.cpp)
target_include_directories(redfish-captures PRIVATE ../tests)
target_link_libraries(redfish-captures PRIVATE sensors http_server)
add_executable(fill-store fill_store.cpp)
target_link_libraries(fill-store PRIVATE store_queries)
find_library(SLURM_LIBRARY slurm REQUIRED)
add_executable(submit-held submit_held.c)
target_include_directories(submit-held SYSTEM PRIVATE ${SLURM_INCLUDE_DIR})
target_link_libraries(submit-held PRIVATE ${SLURM_LIBRARY})
set_target_properties(series-size redfish-captures fill-store submit-held PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Each of these runs a benchmark briefly, for the checks that it makes of what it measured.
function(brief_bench name)
  add_test(NAME bench.${name} COMMAND ${CMAKE_SOURCE_DIR}/tools/cluster run ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(bench.${name} PROPERTIES TIMEOUT 600 ENVIRONMENT SJOULE_BUILD_DIR=${CMAKE_BINARY_DIR})
endfunction()
brief_bench(agent-cost --simulate --profile --config agent-cost.toml --slurm-conf crowded.conf agent-cost.sh ${CMAKE_BINARY_DIR} 3x2x2)
brief_bench(agent-memory --slurm-conf crowded.conf agent-memory.sh 10)
add_executable(wide-job wide_job.cpp)
target_link_libraries(wide-job PRIVATE job_reader link settings store)
add_executable(wide-merge wide_merge.cpp)
target_link_libraries(wide-merge PRIVATE merge system)
set_target_properties(wide-job wide-merge PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME bench.wide-merge COMMAND wide-merge 10)
brief_bench(wide-job wide-job.sh ${CMAKE_BINARY_DIR} 1 300)
brief_bench(policy-replay --config defaults.toml policy-replay.sh ${CMAKE_BINARY_DIR} 100 2)
brief_bench(store-speed --config defaults.toml store-speed.sh ${CMAKE_BINARY_DIR} 30000)
brief_bench(export-speed --config defaults.toml export-speed.sh ${CMAKE_BINARY_DIR} 7000)
brief_bench(ledger-speed --config defaults.toml ledger-speed.sh ${CMAKE_BINARY_DIR} 2 2)
brief_bench(job-cost job-cost.sh srun 2)
brief_bench(running-jobs running-jobs.sh ${CMAKE_BINARY_DIR} 4 3 600)
brief_bench(slurm-calls --slurm-conf crowded.conf slurm-calls.sh ${CMAKE_BINARY_DIR} 1s 2 1000)

add_executable(request-fit request_fit.cpp)
target_link_libraries(request-fit PRIVATE requests system fmt::fmt)
set_target_properties(request-fit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(saving saving.cpp saving_curves.cpp)
target_include_directories(saving PRIVATE ../tests)
target_link_libraries(saving PRIVATE saving_tuner system fmt::fmt)
set_target_properties(saving PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME bench.saving
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/saving.sh $<TARGET_FILE:saving> ${CMAKE_SOURCE_DIR}/../shared/data/savings/curves.csv)
set_tests_properties(bench.saving PROPERTIES SKIP_RETURN_CODE 77)
