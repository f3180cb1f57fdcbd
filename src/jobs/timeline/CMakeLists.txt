layer(timeline cluster_timeline trace_group grid held_node job_timeline load power_stack step_lanes timeline verdict
      USES model quantities)
