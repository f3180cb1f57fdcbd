layer(merge accounted_attempts accounted_record answers attempts carbon demand describe describe_accounted dump_source
      figures merge merge_counters merge_files merge_steps summaries USES advice totals planner settings quantities)
