layer(agent agent handover job_marks USES file_watch json merge node node_health saving_node spool)
