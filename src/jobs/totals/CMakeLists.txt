layer(totals array_summary budget calendar grouping hardware job_filter job_group job_order listing named_period period
      prices project_report ratios recorded_time saving_tally state_options tally tally_divider tariff time_options
      trial usage USES model)
