layer(system child_process command descriptor file identity lobby local_socket local_zone log password_file reaped
      text_reader USES model)
