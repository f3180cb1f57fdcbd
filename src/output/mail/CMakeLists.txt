layer(mail weekly_advice USES api_server)
