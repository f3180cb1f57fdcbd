target_sources(unit-tests PRIVATE load_test.cpp pictures_test.cpp timeline_test.cpp)
target_link_libraries(unit-tests PRIVATE graph timeline web)
