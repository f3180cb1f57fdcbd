target_sources(unit-tests PRIVATE decision_test.cpp docket_test.cpp letters_test.cpp promises_test.cpp settings_test.cpp)
set_property(SOURCE settings_test.cpp TARGET_DIRECTORY unit-tests PROPERTY COMPILE_DEFINITIONS
             SJOULE_SOURCE_DIR="${CMAKE_SOURCE_DIR}")
