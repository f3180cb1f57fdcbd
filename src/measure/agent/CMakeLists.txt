layer(agent agent handover job_marks USES file_watch json merge node saving_node spool)
