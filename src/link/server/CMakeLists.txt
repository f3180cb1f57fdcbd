layer(link_server agents carbon_counters energy_counters USES health link store_queries)
