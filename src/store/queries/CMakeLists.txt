layer(store_queries import job_query running_jobs store_source stored_carbon USES policy_records)
