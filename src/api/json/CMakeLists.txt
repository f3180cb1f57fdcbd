layer(json history_json json policy_json series_json timeline_json USES text_output nlohmann_json::nlohmann_json)
