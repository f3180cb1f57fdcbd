layer(carbon_sources cached_forecast request_schedule intensity_csv intensity_file intensity_json readings services
      USES settings http quantities)
