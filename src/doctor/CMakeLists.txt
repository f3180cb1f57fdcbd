layer(doctor doctor meter_checks plugin_checks slurm_checks USES node plugin_options)
target_compile_definitions(doctor PRIVATE SJOULE_PLUGIN="${CMAKE_INSTALL_PREFIX}/lib/sjoule/spank_sjoule.so")
