layer(policy_worker policy_worker notifications USES http json policy_settings slurm store_queries)
