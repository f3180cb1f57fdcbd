layer(agent agent agent_queries handover USES file_watch json merge node spool)
