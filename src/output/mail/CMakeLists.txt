layer(mail budget_mail budget_worker weekly_advice USES api_server)
