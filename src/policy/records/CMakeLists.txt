layer(policy_records job_tracker judged_attempt policy_replay policy_status rule_book stopped_jobs USES policy store)
