layer(slurm_files slurm conf_text gpu_order gres show_config USES system fmt::fmt)
layer(slurm_commands slurm ask_sacct invoke USES sacct system)

if(SJOULE_CLIENT_ONLY)
  return()
endif()

layer(slurm slurm accounting client scancel sinfo squeue USES slurm_commands slurm_files fmt::fmt nlohmann_json::nlohmann_json)
