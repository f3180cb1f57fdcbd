layer(slurm_conf conf_text gpu_order gres show_config USES system fmt::fmt)
