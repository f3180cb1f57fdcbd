layer(hub hub agents allowances api carbon_api energy_counters grid_keeper history_api history_keeper lookup metrics policy_api policy_harm policy_keeper portal
      portal_views post retention_keeper rule_book shift_keeper sign_in slurm_watch store_checker store_commands weekly_advice writer
      USES grid http_server service_store policy_settings portal_pages slurm)
target_compile_definitions(hub PRIVATE SJOULE_VERSION="${PROJECT_VERSION}")
add_executable(sjoule-hub main.cpp)
target_link_libraries(sjoule-hub PRIVATE hub daemon_flags)
