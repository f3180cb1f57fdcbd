layer(node command_gpus command_marks command_run descendants gpu_history gpu_identity gpu_processes gpu_release gpu_watch hardware
      hardware_search job_files job_gpus job_memory job_recorder mark_inbox memory_peak meter_bank meter_notes meter_thread
      phase_log sampler series_writer slurm_files slurm_gpus slurm_node slurm_node_checkpoint step_access
      step_watch traffic_watch USES counter_channel ledger marks sensors slurm_conf Threads::Threads)
layer(node_health node_health peer_sampler unmetered_use USES node)
