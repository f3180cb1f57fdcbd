find_file(SJOULE_DYGRAPHS dygraph.min.js PATHS /usr/share/javascript/dygraphs DOC "dygraphs 2, for the HTML graphs" REQUIRED)

# Each asset becomes a raw string in the program, so that no page needs a file or another host.
foreach(asset style=${CMAKE_CURRENT_SOURCE_DIR}/style.css charts=${CMAKE_CURRENT_SOURCE_DIR}/charts.js
              now=${CMAKE_CURRENT_SOURCE_DIR}/now.js signin=${CMAKE_CURRENT_SOURCE_DIR}/sign_in.js
              dygraphs=${SJOULE_DYGRAPHS} schema=${PROJECT_SOURCE_DIR}/docs/job.schema.json)
  string(REGEX MATCH "^([a-z]+)=(.*)" asset ${asset})
  set(name ${CMAKE_MATCH_1})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_MATCH_2})
  file(READ ${CMAKE_MATCH_2} ${name})
endforeach()
string(REGEX REPLACE "//# sourceMappingURL=[^\n]*" "" dygraphs "${dygraphs}")
configure_file(assets.cpp.in assets.cpp @ONLY)

layer(html job_page page project_budgets project_findings project_html project_tables project_trends svg_chart
      USES json picture)
target_sources(html PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
layer(site_html site_html USES html site_text)
layer(portal_pages advice_page array_page cluster_page error_pages forms job_rows jobs_page nodes_page now_parts
      policy_page portal_page project_pages site_page workflow_pages USES site_html health html http workflow_json)
