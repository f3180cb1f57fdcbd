add_executable(sjoule-hub main.cpp)
target_link_libraries(sjoule-hub PRIVATE api_server daemon_flags mail saving_worker)
