layer(doctor doctor examination meter_checks plugin_checks slurm_checks
      USES node plugin_options settings slurm_files wire_client Threads::Threads)
target_compile_definitions(doctor PRIVATE SJOULE_PLUGIN="${CMAKE_INSTALL_PREFIX}/lib/sjoule/spank_sjoule.so")
