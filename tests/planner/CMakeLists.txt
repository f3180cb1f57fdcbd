target_sources(unit-tests PRIVATE footprint_test.cpp planner_test.cpp shifts_test.cpp simulation_test.cpp)
