# For `promtool test rules`. Each alert fires for what it is about, and not sooner, nor for a near miss.
rule_files:
  - ../../packaging/monitoring/prometheus-alerts.yml
evaluation_interval: 1m

tests:
  - name: a hub is down, another restarts, and an exporter that is not ours is down
    interval: 1m
    input_series:
      - { series: 'up{job="sjoule", cluster="a"}', values: "0x20" }
      - { series: 'up{job="sjoule", cluster="b"}', values: "1 0 0 0 1x20" }
      - { series: 'up{job="node", cluster="a"}', values: "0x20" }
    promql_expr_test:
      - expr: sum without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 9m
        exp_samples: []
      - expr: sum without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 11m
        exp_samples:
          - { labels: '{alertname="SjouleHubDown", job="sjoule", cluster="a"}', value: 1 }

  - name: one check fails
    interval: 1m
    input_series:
      - { series: 'sjoule_hub_check_ok{check="store"}', values: "0x20" }
      - { series: 'sjoule_hub_check_ok{check="agents"}', values: "0x5 1x15" }
    promql_expr_test:
      - expr: sum without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 14m
        exp_samples: []
      - expr: sum without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - { labels: '{alertname="SjouleHubCheckFails", check="store"}', value: 1 }

  - name: one source of intensities stops, and another has a gap
    interval: 1m
    input_series:
      - { series: 'sjoule_grid_intensity_known{cluster="a"}', values: "0x200" }
      - { series: 'sjoule_grid_intensity_known{cluster="b"}', values: "0x60 1x140" }
    promql_expr_test:
      - expr: sum without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 179m
        exp_samples: []
      - expr: sum without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 181m
        exp_samples:
          - { labels: '{alertname="SjouleGridIntensityUnknown", cluster="a"}', value: 1 }

  - name: ten silent nodes raise one alert, and do not hide a silent node of another cluster
    interval: 1m
    input_series:
      - { series: 'sjoule_node_finding{cluster="a", node="n0", finding="silent"}', values: "1x30" }
      - { series: 'sjoule_node_finding{cluster="a", node="n1", finding="silent"}', values: "1x30" }
      - { series: 'sjoule_node_finding{cluster="a", node="n2", finding="silent"}', values: "1x30" }
      - { series: 'sjoule_node_finding{cluster="a", node="n3", finding="silent"}', values: "1x30" }
      - { series: 'sjoule_node_finding{cluster="a", node="n4", finding="silent"}', values: "1x30" }
      - { series: 'sjoule_node_finding{cluster="a", node="n5", finding="silent"}', values: "1x30" }
      - { series: 'sjoule_node_finding{cluster="a", node="n6", finding="silent"}', values: "1x30" }
      - { series: 'sjoule_node_finding{cluster="a", node="n7", finding="silent"}', values: "1x30" }
      - { series: 'sjoule_node_finding{cluster="a", node="n8", finding="silent"}', values: "1x30" }
      - { series: 'sjoule_node_finding{cluster="a", node="n9", finding="silent"}', values: "1x10 stale" }
      - { series: 'sjoule_node_finding{cluster="b", node="n1", finding="silent"}', values: "1x30" }
    promql_expr_test:
      - expr: sum without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: sum without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - { labels: '{alertname="SjouleManyNodesSilent", cluster="a"}', value: 1 }
          - { labels: '{alertname="SjouleNodeSilent", cluster="b", node="n1", finding="silent"}', value: 1 }
      - expr: sum without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="SjouleNodeSilent", cluster="a", node="n0", finding="silent"}', value: 1 }
          - { labels: '{alertname="SjouleNodeSilent", cluster="a", node="n1", finding="silent"}', value: 1 }
          - { labels: '{alertname="SjouleNodeSilent", cluster="a", node="n2", finding="silent"}', value: 1 }
          - { labels: '{alertname="SjouleNodeSilent", cluster="a", node="n3", finding="silent"}', value: 1 }
          - { labels: '{alertname="SjouleNodeSilent", cluster="a", node="n4", finding="silent"}', value: 1 }
          - { labels: '{alertname="SjouleNodeSilent", cluster="a", node="n5", finding="silent"}', value: 1 }
          - { labels: '{alertname="SjouleNodeSilent", cluster="a", node="n6", finding="silent"}', value: 1 }
          - { labels: '{alertname="SjouleNodeSilent", cluster="a", node="n7", finding="silent"}', value: 1 }
          - { labels: '{alertname="SjouleNodeSilent", cluster="a", node="n8", finding="silent"}', value: 1 }
          - { labels: '{alertname="SjouleNodeSilent", cluster="b", node="n1", finding="silent"}', value: 1 }

  - name: each kind of finding raises one alert, until it is gone
    interval: 1m
    input_series:
      - { series: 'sjoule_node_finding{cluster="a", node="n1", finding="failed-meter"}', values: "1x10 stale" }
      - { series: 'sjoule_node_finding{cluster="a", node="n1", finding="unheld-load"}', values: "1x10 stale" }
      - { series: 'sjoule_node_finding{cluster="a", node="n1", finding="idle-power"}', values: "1x10 stale" }
      - { series: 'sjoule_node_finding{cluster="a", node="n1", finding="hot-gpu"}', values: "1x10 stale" }
      - { series: 'sjoule_node_finding{cluster="a", node="n1", finding="slow-gpu"}', values: "1x10 stale" }
      - { series: 'sjoule_node_finding{cluster="a", node="n1", finding="hot-node"}', values: "1x10 stale" }
      - { series: 'sjoule_node_finding{cluster="a", node="n1", finding="slow-node"}', values: "1x10 stale" }
    promql_expr_test:
      - expr: sum without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: sum without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - { labels: '{alertname="SjouleMeterFailed", cluster="a", node="n1", finding="failed-meter"}', value: 1 }
          - { labels: '{alertname="SjouleNodeWastesPower", cluster="a", node="n1", finding="unheld-load"}', value: 1 }
          - { labels: '{alertname="SjouleNodeWastesPower", cluster="a", node="n1", finding="idle-power"}', value: 1 }
          - { labels: '{alertname="SjouleNodeHotOrSlow", cluster="a", node="n1", finding="hot-gpu"}', value: 1 }
          - { labels: '{alertname="SjouleNodeHotOrSlow", cluster="a", node="n1", finding="slow-gpu"}', value: 1 }
          - { labels: '{alertname="SjouleNodeHotOrSlow", cluster="a", node="n1", finding="hot-node"}', value: 1 }
          - { labels: '{alertname="SjouleNodeHotOrSlow", cluster="a", node="n1", finding="slow-node"}', value: 1 }
      - expr: sum without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples: []

  - name: an account's GPUs are idle, and those of others are busy, few or not measured
    interval: 1m
    input_series:
      - { series: 'sjoule_account_held_gpus{account="idle"}', values: "4x130" }
      - { series: 'sjoule_account_gpu_utilization_ratio{account="idle"}', values: "0.05x130" }
      - { series: 'sjoule_account_held_gpus{account="busy"}', values: "64x130" }
      - { series: 'sjoule_account_gpu_utilization_ratio{account="busy"}', values: "0.1x130" }
      - { series: 'sjoule_account_held_gpus{account="small"}', values: "3x130" }
      - { series: 'sjoule_account_gpu_utilization_ratio{account="small"}', values: "0x130" }
      - { series: 'sjoule_account_held_gpus{account="unknown"}', values: "8x130" }
    promql_expr_test:
      - expr: sum without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 119m
        exp_samples: []
      - expr: sum without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 121m
        exp_samples:
          - { labels: '{alertname="SjouleAccountGpusIdle", account="idle"}', value: 1 }
