find_path(SLURM_INCLUDE_DIR slurm/spank.h REQUIRED)

# It is loaded into Slurm's own programs, so it brings its C++ library with it and shows none of it.
function(plugin name slurm_headers)
  add_library(${name} MODULE plugin.c client_hooks.cpp hooks.cpp node_hooks.cpp
              report_process.cpp report_stream.cpp restore_process.cpp)
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET default
                        LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map ${ARGN})
  target_include_directories(${name} SYSTEM PRIVATE ${slurm_headers})
  target_link_libraries(${name} PRIVATE counter_channel plugin_options system hooks)
  target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc
                      LINKER:-z,lazy,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endfunction()
plugin(spank_sjoule ${SLURM_INCLUDE_DIR})
# `tools/cluster --vm` puts its guest's headers there, and builds this.
plugin(spank_sjoule_vm ${CMAKE_BINARY_DIR}/vm-include EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
if(SJOULE_TESTS)
  plugin(spank_sjoule_mismatched "${PROJECT_SOURCE_DIR}/tests/support/other_slurm;${SLURM_INCLUDE_DIR}" EXPORT_COMPILE_COMMANDS OFF)
endif()
