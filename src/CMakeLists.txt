find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(PkgConfig REQUIRED)

# layer(NAME file... USES target...): a static library that links only what it lists. Its files are
# compiled in batches, and a program that uses one file of a batch loads the shared libraries of them all. So what the
# agent or the plugin uses is in other libraries than what needs SQLite, libcurl or the like.
function(layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" USES)
  list(TRANSFORM arg_UNPARSED_ARGUMENTS APPEND .cpp)
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PUBLIC ${arg_USES})
endfunction()

# optional_headers(TARGET NAME header...): with all of them, TARGET is built with SJOULE_WITH_NAME.
# Such a library is loaded only where it is needed, so the build takes just its headers.
function(optional_headers target name)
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
  target_compile_definitions(${target} PRIVATE SJOULE_WITH_${name})
endfunction()

# A folder may include headers only from the folders above it in this list. tools/lint checks that.
set(folders
    core/model
    core/system
    health
    measure/ledger
    saving/tuner
    saving/decision
    jobs/advice
    jobs/requests
    jobs/totals
    jobs/timeline
    carbon/planner
    jobs/workflows
    policy/decision
    settings
    jobs/merge
    site/plan
    site/report
    slurm/sacct
    slurm/conf
    slurm/commands
    measure/sensors
    saving/controls
    measure/counters
    measure/node
    saving/node
    link/hooks
    link/protocol
    measure/spool
    output/text
    output/picture
    api/json
    api/http
    output/hdf5
    output/html
    measure/agent
    output/terminal
    carbon/sources
    api/client
    carbon/client
    output/delivery
    store/database
    policy/records
    store/queries
    store/upkeep
    link/server
    policy/worker
    carbon/worker
    saving/worker
    api/server
    output/mail
    doctor
    programs/spank
    programs/agent
    programs/hub
    programs/cli)
if(SJOULE_CLIENT_ONLY)
  list(FILTER folders EXCLUDE REGEX "^store/|/(agent|hub|mail|records|server|spank|spool|worker)$")
endif()
foreach(folder ${folders})
  add_subdirectory(${folder})
endforeach()
