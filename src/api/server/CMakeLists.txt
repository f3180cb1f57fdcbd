layer(api_server active_budgets api budget_api carbon_api cluster_metrics erase_api history_api job_pages job_views
      metrics node_health_api now_views page_arguments policy_api portal project_views query_service request_limiter
      routes sign_in site_api wanted_page workflow_api
      USES carbon_worker http_server link_server nodes_json policy_worker portal_pages site_json store_upkeep)
target_compile_definitions(api_server PRIVATE SJOULE_VERSION="${PROJECT_VERSION}")
