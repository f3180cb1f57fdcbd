layer(delivery end_report project_files report_files report_output USES api_client hdf5_output html)
