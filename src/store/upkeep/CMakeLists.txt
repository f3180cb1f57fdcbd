layer(store_upkeep eraser history_worker power_worker queue_worker retention_worker store_checker store_commands
      USES slurm store_queries)
