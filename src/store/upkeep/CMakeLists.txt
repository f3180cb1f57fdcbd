layer(store_upkeep day_totals_worker energy_write_worker eraser history_worker power_worker queue_worker
      retention_worker rollup_schedule store_checker store_commands USES slurm store_queries)
