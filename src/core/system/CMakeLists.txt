layer(system child_process command descriptor file identity local_socket local_zone log
      pending_connections reaped
      text_reader USES model)
