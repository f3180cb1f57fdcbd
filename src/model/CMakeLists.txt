layer(model model accounted_job compact counters duration energy gpu_types hostlist intensity job_id job_request series sketch slurm_job
      text time_zone timestamp usage USES tl::expected)
layer(quantities model quantities USES fmt::fmt)
