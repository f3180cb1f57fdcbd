layer(carbon_sources cached_forecast csv request_schedule intensity_csv intensity_file intensity_json local_grid readings services
      USES settings http quantities)
