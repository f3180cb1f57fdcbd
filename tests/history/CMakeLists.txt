target_sources(unit-tests PRIVATE calendar_test.cpp job_filter_test.cpp job_list_text_test.cpp listing_test.cpp
               project_report_test.cpp usage_render_test.cpp usage_test.cpp)
target_link_libraries(unit-tests PRIVATE history render)
