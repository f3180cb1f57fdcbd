layer(api_client accounting find_job history hub_client importer traced_run
      USES accounted_codec carbon_sources hooks http merge slurm_commands terminal_output workflow_json)
