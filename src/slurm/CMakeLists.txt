layer(slurm_files slurm ask_sacct conf_text gres invoke show_config USES sacct system fmt::fmt)

if(SJOULE_CLIENT_ONLY)
  return()
endif()

layer(slurm slurm accounting client scancel sinfo squeue USES slurm_files fmt::fmt nlohmann_json::nlohmann_json)
