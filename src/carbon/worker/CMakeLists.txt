layer(carbon_worker grid_keeper shift_keeper USES carbon_sources planner slurm store)
