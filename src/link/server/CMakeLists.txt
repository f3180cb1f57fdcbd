layer(link_server agents energy_counters USES health link store_queries)
