layer(saving_controls amdgpu_power_cap control cpufreq journal node_controls nvidia_clock nvidia_power_limit
      rapl_limit restore sockets
      USES sensors)
