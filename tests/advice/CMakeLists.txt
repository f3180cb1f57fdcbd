target_sources(unit-tests PRIVATE cpu_advice_test.cpp file_advice_test.cpp gpu_advice_test.cpp habits_test.cpp job_advice_test.cpp
               request_advice_test.cpp wording_test.cpp)
target_link_libraries(unit-tests PRIVATE advice)
