layer(system child_process command descriptor file identity local_socket local_zone log password_file
      pending_connections reaped resident_code text_reader USES model)
layer(ordered_text ordered_text USES model Threads::Threads)
