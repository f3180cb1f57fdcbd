target_sources(unit-tests PRIVATE attempts_test.cpp bad_input_test.cpp forms_test.cpp json_test.cpp
               published_dumps_test.cpp reported_bugs_test.cpp usage_test.cpp)
target_link_libraries(unit-tests PRIVATE sacct)
set_property(SOURCE published_dumps_test.cpp TARGET_DIRECTORY unit-tests
             PROPERTY COMPILE_DEFINITIONS SJOULE_SOURCE_DIR="${CMAKE_SOURCE_DIR}")
