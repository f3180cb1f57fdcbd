add_executable(sjouled agent.cpp agent_queries.cpp handover.cpp main.cpp)
target_link_libraries(sjouled PRIVATE file_watch node service render spool daemon_flags)
