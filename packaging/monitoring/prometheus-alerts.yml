# Alerts for sjoule's hubs. List this file under rule_files in prometheus.yml.
# Each alert keeps the labels of its target, so one copy serves any number of clusters.
groups:
  - name: sjoule-hubs
    rules:
      - alert: SjouleHubDown
        expr: up{job=~"sjoule.*"} == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Prometheus cannot scrape the hub at {{ $labels.instance }}.
          description: Check that sjoule-hub runs and that the token is right. The nodes keep their readings meanwhile.

      - alert: SjouleHubCheckFails
        expr: sjoule_hub_check_ok == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The hub at {{ $labels.instance }} fails its check "{{ $labels.check }}".
          description: Run sjoule doctor to see the cause and the remedy.

      - alert: SjouleGridIntensityUnknown
        expr: sjoule_grid_intensity_known == 0
        for: 3h
        labels:
          severity: info
        annotations:
          summary: The hub at {{ $labels.instance }} has had no carbon intensity for 3 hours.
          description: Carbon is left out for this time. Run sjoule doctor, and check [carbon] in the hub's settings.

  # A finding has already lasted for health.window, so these wait only a little longer.
  - name: sjoule-nodes
    rules:
      - alert: SjouleManyNodesSilent
        expr: sum without (node, finding) (sjoule_node_finding{finding="silent"}) >= 10
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} nodes send nothing to the hub at {{ $labels.instance }}."
          description: Look for a common cause, such as the network or MUNGE. sjoule nodes lists them.

      # The alert above takes its place, so that one outage does not raise thousands of alerts.
      - alert: SjouleNodeSilent
        expr: |
          sjoule_node_finding{finding="silent"}
          unless ignoring (node, finding) (sum without (node, finding) (sjoule_node_finding{finding="silent"}) >= 10)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Node {{ $labels.node }} sends no readings.
          description: Its jobs are not measured. Check that it is up, and run sjoule doctor on it.

      - alert: SjouleMeterFailed
        expr: sjoule_node_finding{finding="failed-meter"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A power meter of node {{ $labels.node }} has failed.
          description: Its jobs' energy is incomplete. Run sjoule doctor on the node.

      - alert: SjouleNodeWastesPower
        expr: sjoule_node_finding{finding=~"unheld-load|idle-power"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Node {{ $labels.node }} draws power that no job explains ({{ $labels.finding }}).
          description: sjoule nodes names the hardware, and the energy that it costs.

      - alert: SjouleNodeHotOrSlow
        expr: sjoule_node_finding{finding=~"hot-gpu|slow-gpu|hot-node|slow-node"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Node {{ $labels.node }} runs hotter or slower than its peers ({{ $labels.finding }}).
          description: sjoule nodes names the hardware. Check its cooling and its power limits.

  - name: sjoule-accounts
    rules:
      - alert: SjouleAccountGpusIdle
        expr: sjoule_account_held_gpus >= 4 and sjoule_account_gpu_utilization_ratio < 0.1
        for: 2h
        labels:
          severity: info
        annotations:
          summary: Account {{ $labels.account }} holds {{ $value | humanize }} GPUs that are over 90% idle.
          description: sjoule jobs --account {{ $labels.account }} lists its jobs.
