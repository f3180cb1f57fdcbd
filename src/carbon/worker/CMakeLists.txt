layer(carbon_worker grid_worker shift_worker USES carbon_sources planner slurm store)
