find_package(SQLite3 3.26 REQUIRED)
find_package(ZLIB REQUIRED)
layer(store anonymise erasure person tombstones
      accounted_jobs backup backup_checksum baselines carbon damage damaged_jobs job_summaries limit_extensions measurements
      ledger_totals node_ledger policy records retention schema series_blocks series_codec slurm_jobs sqlite store structure summary_codec
      time_off write_queue USES accounted_codec link merge spool SQLite::SQLite3 ZLIB::ZLIB)
