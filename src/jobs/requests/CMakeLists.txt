layer(requests batch_script earlier_runs engine_settings script_advice script_diff sizing USES advice)
