layer(advice advice burdens cpu_rules file_rules gpu_rules habit_rules habits job_advice job_view memory_rules phrases placement_rules
      requests rule time_rules user_record wording USES model quantities fmt::fmt)
