layer(text_output advice_text budget_text carbon_text erasure_text figures findings gpu_text headline history_tables
      html inside_text job_list ledger_table ledger_text load_text phase_text policy_text prometheus provenance report
      saving_text saving_totals simulation_text table tables text_page text_table trial_text usage when_text
      USES totals planner timeline quantities fmt::fmt)
layer(job_csv job_csv USES text_output)
layer(node_findings_text node_findings_text USES health text_output)
layer(workflow_text comparison_text methods run_list_text workflow_tables workflow_text USES text_output workflows)
layer(site_text site_tables site_text site_wording USES text_output site_report)
find_path(UNISTRING_INCLUDE_DIR uniwidth.h REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)
target_include_directories(text_output SYSTEM PRIVATE ${UNISTRING_INCLUDE_DIR})
# The agent lays out no text. The linker discards that code, but would still make the agent load the library. If the
# agent ever needs a width, its link fails. The sanitizers keep code that is not used.
set(is_plain_agent $<AND:$<STREQUAL:$<TARGET_PROPERTY:NAME>,sjouled>,$<NOT:$<BOOL:${SJOULE_SANITIZE}>>>)
target_link_libraries(text_output INTERFACE $<$<NOT:${is_plain_agent}>:${UNISTRING_LIBRARY}>)
