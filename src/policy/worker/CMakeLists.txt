layer(policy_worker policy_keeper post USES http json policy_settings slurm store_queries)
