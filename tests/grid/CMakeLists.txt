target_sources(unit-tests PRIVATE errands_test.cpp files_test.cpp services_test.cpp)
set_property(SOURCE files_test.cpp services_test.cpp TARGET_DIRECTORY unit-tests PROPERTY COMPILE_DEFINITIONS
             SJOULE_SOURCE_DIR="${CMAKE_SOURCE_DIR}")
