layer(planner backfill cleanest_start expectations footprint forecast_error node_pool planner recent_load replay shifts
      simulation start_advice suspend_time swf timetable
      USES model quantities)
