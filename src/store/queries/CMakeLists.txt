layer(store_queries final_energy import job_query node_interval running_jobs running_summaries store_source
      stored_carbon USES policy_records)
