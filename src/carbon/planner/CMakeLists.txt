layer(planner backfill cleanest_start expectations footprint forecast_error planner shifts simulation
      start_advice swf timetable
      USES model quantities)
