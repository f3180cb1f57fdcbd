# Simulated hardware for tests and `tools/cluster --simulate`. None of it is installed.
add_executable(simulate-hardware hardware.cpp)
target_link_libraries(simulate-hardware PRIVATE system fmt::fmt)

add_executable(simulated-work work.cpp)
target_link_libraries(simulated-work PRIVATE system fmt::fmt)

add_library(nvidia-ml MODULE nvml.cpp)
target_link_libraries(nvidia-ml PRIVATE system)
set_target_properties(nvidia-ml PROPERTIES SUFFIX .so.1 CXX_VISIBILITY_PRESET default)

set_target_properties(simulate-hardware simulated-work nvidia-ml PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/simulated
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/simulated)

if(SJOULE_TESTS)
  # In a folder of its own, so that a job gets the real one unless it asks.
  add_library(likwid MODULE likwid.cpp)
  set_target_properties(likwid PROPERTIES SUFFIX .so.5 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/simulated/likwid)

  add_library(cuda MODULE cuda.cpp)
  target_link_libraries(cuda PRIVATE system)
  set_target_properties(cuda PROPERTIES SUFFIX .so.1 CXX_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/simulated/cuda)

  find_program(IPMI_SIM ipmi_sim REQUIRED)
  find_path(OPENIPMI_INCLUDE_DIR OpenIPMI/mcserv.h REQUIRED)
  add_library(dcmi MODULE dcmi.c)
  target_include_directories(dcmi SYSTEM PRIVATE ${OPENIPMI_INCLUDE_DIR})
  # It is loaded into ipmi_sim, which has no sanitizer's run-time library.
  target_compile_options(dcmi PRIVATE -fno-sanitize=all)
  target_link_options(dcmi PRIVATE -fno-sanitize=all)
  set_target_properties(dcmi PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/simulated)
endif()
