target_sources(unit-tests PRIVATE counters_test.cpp files_test.cpp)
target_link_libraries(unit-tests PRIVATE archive counters)
