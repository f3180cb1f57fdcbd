layer(api_server api carbon_api erase_api history_api metrics policy_api portal query_service request_limiter routes sign_in
      site_api workflow_api
      job_views page_arguments project_views
      active_budgets budget_api
      node_health_api workflow_api
      USES carbon_worker http_server link_server nodes_json policy_worker portal_pages site_json store_upkeep)
target_sources(api_server PRIVATE now_views.cpp wanted_page.cpp)
target_compile_definitions(api_server PRIVATE SJOULE_VERSION="${PROJECT_VERSION}")
