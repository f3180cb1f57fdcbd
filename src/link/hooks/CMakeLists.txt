layer(hooks hook_codec hook_notes USES system)
