layer(doctor doctor examination meter_checks plugin_checks slurm_checks
      USES node plugin_options settings slurm_commands slurm_files wire_client Threads::Threads)
