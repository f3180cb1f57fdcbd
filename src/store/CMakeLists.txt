find_package(SQLite3 3.26 REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
layer(store store accounted_jobs backup baselines carbon facts job_summaries measurements node_ledger policy retention schema sealed_file
      series_blocks series_codec slurm_jobs
      spool sqlite store
      USES wire SQLite::SQLite3 PkgConfig::zstd)
