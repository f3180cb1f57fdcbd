layer(hooks hook_codec hook_notes job_variables USES system)
