layer(text_output advice_text array_text carbon_text figures findings headline history_tables html inside_text job_list
      ledger_table load_text policy_text prometheus provenance report simulation_text table tables text_page text_table
      usage when_text USES totals planner timeline quantities fmt::fmt)
