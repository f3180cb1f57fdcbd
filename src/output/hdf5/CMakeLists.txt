layer(hdf5_output hdf5_file job_archive node_table USES json system ${CMAKE_DL_LIBS})
optional_headers(hdf5_output HDF5 hdf5.h)
if(HDF5_hdf5.h)
  # Each distribution has its own name for it.
  find_library(HDF5_SHARED NAMES hdf5_serial hdf5 REQUIRED)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${HDF5_SHARED} OUTPUT_VARIABLE headers)
  string(REGEX MATCH "SONAME +([^\n]+)" soname "${headers}")
  target_compile_definitions(hdf5_output PRIVATE SJOULE_HDF5_SONAME="${CMAKE_MATCH_1}")
endif()
