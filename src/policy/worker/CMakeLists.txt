layer(policy_worker policy_worker post USES http json policy_settings slurm store_queries)
