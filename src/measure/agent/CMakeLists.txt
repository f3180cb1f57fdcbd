layer(agent agent handover job_marks source_findings USES file_watch json merge node node_health saving_node spool)
