layer(totals array_summary calendar grouping hardware job_filter job_order listing period project_report ratios
      tally tally_divider time_options usage USES model)
