layer(json history_json json policy_json series_json timeline_json USES text_output nlohmann_json::nlohmann_json)
layer(nodes_json nodes_json USES health json)
layer(workflow_json workflow_json USES json workflow_text)
layer(site_json site_json USES json site_report)
