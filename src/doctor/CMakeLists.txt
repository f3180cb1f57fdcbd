layer(doctor capture examination gpu_comparison gpu_load meter_checks node_checks plugin_checks saving_checks slurm_checks
      USES node plugin_options saving_controls settings slurm_commands slurm_conf http Threads::Threads)
