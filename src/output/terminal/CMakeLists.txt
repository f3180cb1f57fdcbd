layer(terminal_output output progress terminal USES json system Threads::Threads)
