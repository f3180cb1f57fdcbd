layer(doctor examination meter_checks plugin_checks slurm_checks
      USES node plugin_options settings slurm_commands slurm_conf http Threads::Threads)
