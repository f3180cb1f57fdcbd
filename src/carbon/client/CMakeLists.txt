layer(carbon_client forecast past_jobs simulator USES api_client planner)
