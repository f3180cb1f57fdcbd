layer(advice burdens change cpu_rules file_rules gpu_rules habit_rules habits job_advice job_set job_shape job_view memory_rules
      over_asking_rules phase_rules phrases placement_rules
      requests rule time_rules user_record wording USES model quantities fmt::fmt)
