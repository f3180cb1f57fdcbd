layer(api_client accounting history hub_client importer
      USES accounted_codec carbon_sources hooks http merge slurm_commands terminal_output)
