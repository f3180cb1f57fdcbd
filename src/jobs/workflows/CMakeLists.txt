layer(workflows comparison concurrency nextflow_trace run_totals runs short_jobs workflow_report
      USES advice planner requests totals)
