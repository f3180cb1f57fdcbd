layer(site_plan covered_time delay_savings idle_estimate inventory job_savings job_waste levers named_nodes node_numbers
      power_down savings_plan site_records USES merge planner quantities)
