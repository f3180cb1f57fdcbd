layer(merge accounted_attempts accounted_energy accounted_record answers attempts carbon demand describe
      describe_accounted dump_source figures merge merge_counters merge_files merge_shares merge_steps summaries
      budget_answers merge_phases merge_saving merge_use_curve traced_run workflow_answers
      USES accounted_rules advice requests totals planner workflows settings quantities)
