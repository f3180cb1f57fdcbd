# Simulated hardware for tests and `tools/cluster --simulate`. None of it is installed.
add_executable(simulate-hardware hardware.cpp)
target_link_libraries(simulate-hardware PRIVATE system fmt::fmt)

add_library(nvidia-ml MODULE nvml.cpp)
target_link_libraries(nvidia-ml PRIVATE system)
set_target_properties(nvidia-ml PROPERTIES SUFFIX .so.1 CXX_VISIBILITY_PRESET default)

set_target_properties(simulate-hardware nvidia-ml PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/simulated
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/simulated)
