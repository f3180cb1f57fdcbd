layer(ledger baseline_learner ledger meter_tree odometer split track USES model)
