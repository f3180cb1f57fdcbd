layer(merge accounted_attempts accounted_energy accounted_record answers attempts budget_answers carbon demand describe
      describe_accounted dump_source figures merge merge_counters merge_files merge_phases merge_saving merge_shares
      merge_steps merge_use_curve overlay summaries traced_run workflow_answers
      USES accounted_rules advice requests totals planner workflows settings quantities)
