layer(agent agent handover USES file_watch json merge node spool)
