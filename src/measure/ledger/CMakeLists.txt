layer(ledger baseline_learner idle_watch ledger meter_tree odometer split track USES health model)
