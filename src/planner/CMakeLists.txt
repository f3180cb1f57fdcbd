layer(planner planner backfill cleanest_start expectations footprint forecast_error planner shifts simulation swf timetable
      USES model quantities)
