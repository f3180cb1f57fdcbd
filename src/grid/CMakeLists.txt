layer(grid grid cached_forecast csv errands intensity_csv intensity_file intensity_json readings services
      USES sacct settings wire_client quantities)
