layer(policy_records active_policy job_tracker judged_attempt past_series policy_replay policy_status stopped_jobs
      USES policy store)
