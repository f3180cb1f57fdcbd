layer(saving_worker permit_worker time_limits USES saving_decision slurm store)
