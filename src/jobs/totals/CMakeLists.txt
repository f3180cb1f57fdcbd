layer(totals array_summary budget calendar grouping hardware job_filter job_order listing period prices project_report ratios
      saving_tally tally tally_divider tariff time_options trial usage
      named_period state_options USES model)
