layer(model accounted_job compact counters duration energy gpu_types hostlist intensity job_id job_request job_state
      saving series sketch slurm_job text time_zone timestamp usage workflow_labels USES tl::expected)
# They need libm, which the plugin must not bring into Slurm's programs with a batch that it uses.
set_property(SOURCE energy.cpp series.cpp sketch.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
layer(accounted_rules accounted_checks resized_job USES model)
layer(marks mark USES model fmt::fmt)
layer(quantities decimal quantities USES fmt::fmt)
