find_package(SQLite3 3.26 REQUIRED)
find_package(ZLIB REQUIRED)
layer(store accounted_jobs anonymise backup backup_checksum baselines carbon damage damaged_jobs day_codec day_totals
      energy_writes erasure job_summaries ledger_totals limit_extensions measurements node_journal node_ledger person
      policy records retention running_labels schema series_blocks series_codec slurm_jobs split_block sqlite store
      structure summary_codec time_off tombstones write_queue
      USES accounted_codec health link merge spool terminal_output SQLite::SQLite3 ZLIB::ZLIB)
