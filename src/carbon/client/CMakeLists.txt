layer(carbon_client forecast simulator USES api_client planner)
