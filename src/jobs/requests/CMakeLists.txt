layer(requests engine_settings sizing USES advice)
