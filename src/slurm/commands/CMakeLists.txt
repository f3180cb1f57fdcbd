layer(slurm_commands ask_sacct invoke node_sizes USES sacct slurm_conf system)

if(SJOULE_CLIENT_ONLY)
  return()
endif()

layer(slurm client job_energy limits replies scancel sinfo squeue squeue_plain
      USES slurm_commands slurm_conf fmt::fmt nlohmann_json::nlohmann_json)
