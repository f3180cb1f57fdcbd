layer(totals array_summary calendar grouping hardware job_filter job_order listing period project_report ratios
      saving_tally tally tally_divider time_options trial usage USES model)
