layer(store_upkeep eraser energy_write_worker history_worker power_worker queue_worker retention_worker store_checker rollup_schedule
      store_checker store_commands
      USES slurm store_queries)
