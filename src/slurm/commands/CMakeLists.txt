layer(slurm_commands ask_sacct invoke USES sacct system)

if(SJOULE_CLIENT_ONLY)
  return()
endif()

layer(slurm client replies scancel sinfo squeue USES slurm_commands slurm_conf fmt::fmt nlohmann_json::nlohmann_json)
