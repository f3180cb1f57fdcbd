layer(api_client accounting find_job history hub_client importer job_export site_reports traced_run
      USES accounted_codec carbon_sources hooks http job_reader merge ordered_text site_json slurm_commands
           terminal_output workflow_json)
