# What is installed, in four components, each of which is a package.
set(here ${CMAKE_CURRENT_BINARY_DIR})
set(data ${CMAKE_INSTALL_DATADIR})

# manual(PROGRAM SECTION COMPONENT): pages made from its --help, and so always true to it.
function(manual program section component)
  add_custom_command(OUTPUT ${program}.made DEPENDS ${program} man/from-help.sh
                     COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/man/from-help.sh $<TARGET_FILE:${program}> ${section} man/${program}
                     COMMAND ${CMAKE_COMMAND} -E touch ${program}.made)
  add_custom_target(${program}-manual ALL DEPENDS ${program}.made)
  install(DIRECTORY ${here}/man/${program}/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section} COMPONENT ${component})
endfunction()

# written_manual(NAME COMPONENT): a page of section 8 from the folder man.
function(written_manual name component)
  configure_file(man/${name}.8 ${name}.8 @ONLY)
  install(CODE "execute_process(COMMAND gzip -9nkf ${here}/${name}.8 COMMAND_ERROR_IS_FATAL ANY)" COMPONENT ${component})
  install(FILES ${here}/${name}.8.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man8 COMPONENT ${component})
endfunction()

function(daemon program component)
  install(TARGETS ${program} DESTINATION ${CMAKE_INSTALL_SBINDIR} COMPONENT ${component})
  configure_file(${program}.service ${program}.service @ONLY)
  install(FILES ${here}/${program}.service DESTINATION lib/systemd/system COMPONENT ${component})
  manual(${program} 8 ${component})
endfunction()

install(TARGETS sjoule COMPONENT cli)
install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/jobload ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/jobgraph TYPE BIN COMPONENT cli)
manual(sjoule 1 cli)
foreach(name sjoule jobload jobgraph)
  install(FILES completion/sjoule.bash DESTINATION ${data}/bash-completion/completions RENAME ${name} COMPONENT cli)
endforeach()
set(SJOULE_ZSH_DIR ${data}/zsh/site-functions CACHE STRING "Where zsh finds completions")
install(FILES completion/_sjoule DESTINATION ${SJOULE_ZSH_DIR} COMPONENT cli)
install(DIRECTORY ../docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/docs COMPONENT cli)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT cli)
install(FILES policy-berzelius.toml DESTINATION ${CMAKE_INSTALL_DOCDIR}/packaging COMPONENT cli)
install(FILES sjoule.toml DESTINATION ${data}/sjoule COMPONENT cli)
# The controller needs only this package, and the tarball serves a site that has no hub.
configure_file(sjoule-mail ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/sjoule-mail COPYONLY)
install(PROGRAMS sjoule-mail TYPE BIN COMPONENT cli)
written_manual(sjoule-mail cli)
if(SJOULE_CLIENT_ONLY)
  return()
endif()

set(SJOULE_CARBON_HOOK ${CMAKE_INSTALL_FULL_DATADIR}/sjoule/carbon.lua)
configure_file(job_submit.lua job_submit.lua @ONLY)
install(FILES carbon.lua ${here}/job_submit.lua DESTINATION ${data}/sjoule COMPONENT cli)
install(PROGRAMS check-meters DESTINATION ${data}/sjoule COMPONENT cli)

install(TARGETS spank_sjoule DESTINATION lib/sjoule COMPONENT plugin)
configure_file(plugstack.conf plugstack.conf @ONLY)
install(FILES ${here}/plugstack.conf DESTINATION ${data}/sjoule COMPONENT plugin)
written_manual(spank_sjoule plugin)

daemon(sjouled node)
foreach(card RANGE 71)
  list(APPEND amdgpu_paths ReadWritePaths=-/sys/class/drm/card${card}/device/hwmon)
endforeach()
list(JOIN amdgpu_paths "\n" SJOULE_AMDGPU_PATHS)
configure_file(saving.conf saving.conf @ONLY)
install(FILES ${here}/saving.conf DESTINATION ${data}/sjoule COMPONENT node)
daemon(sjoule-hub hub)
install(DIRECTORY monitoring DESTINATION ${data}/sjoule COMPONENT hub)

if(SJOULE_DEB)
  include(deb/packages.cmake)
endif()
