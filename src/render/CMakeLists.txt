layer(render render advice_text array_text carbon_text figures findings headline history_json history_tables html inside_text job_list json
      ledger_table load_text policy_json policy_text project_findings project_html project_tables project_trends prometheus provenance report
      series_json simulation_text svg_chart table tables text_page text_table timeline_json usage when_text
      USES history planner timeline quantities model fmt::fmt nlohmann_json::nlohmann_json)
