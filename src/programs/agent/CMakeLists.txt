add_executable(sjouled main.cpp)
target_link_libraries(sjouled PRIVATE agent daemon_flags saving_controls)
