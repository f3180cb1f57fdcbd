layer(link_server agents energy_counters USES link store_queries)
