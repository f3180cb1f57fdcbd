layer(service service accounted_attempts accounted_energy answers attempts carbon demand describe describe_accounted dump_source
      figures merge merge_counters merge_files merge_steps summaries USES advice history planner settings quantities)

if(SJOULE_CLIENT_ONLY)
  return()
endif()

layer(service_store service damaged_jobs docket import job_query judged_attempt policy_replay policy_status running_jobs
      stopped_jobs store_source stored_carbon USES policy service store)
