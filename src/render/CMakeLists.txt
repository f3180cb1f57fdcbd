layer(render render advice_text array_text carbon_text figures findings headline history_tables html inside_text job_list
      ledger_table load_text policy_text project_findings project_html project_tables project_trends prometheus provenance report
      simulation_text svg_chart table tables text_page text_table usage when_text
      # These include nlohmann/json, so they stand together and are compiled in one batch.
      history_json json policy_json series_json timeline_json
      USES history planner timeline quantities model fmt::fmt nlohmann_json::nlohmann_json)
