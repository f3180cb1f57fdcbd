layer(saving_decision job_slowing permits USES marks saving_tuner)
