layer(settings carbon_keys keys price_settings save_keys settings toml_table
      USES advice system fmt::fmt tomlplusplus::tomlplusplus)
layer(policy_settings budget_settings policy_settings USES policy settings totals)
layer(plugin_options install_paths plugin_options USES model)
set_property(SOURCE install_paths.cpp PROPERTY COMPILE_DEFINITIONS SJOULE_PROGRAM="${CMAKE_INSTALL_FULL_BINDIR}/sjoule"
             SJOULE_AGENT="${CMAKE_INSTALL_FULL_SBINDIR}/sjouled"
             SJOULE_PLUGIN="${CMAKE_INSTALL_PREFIX}/lib/sjoule/spank_sjoule.so")

if(SJOULE_CLIENT_ONLY)
  return()
endif()

layer(daemon_flags daemon_flags run_dir USES settings CLI11::CLI11)
target_compile_definitions(daemon_flags PRIVATE SJOULE_VERSION="${PROJECT_VERSION}")
