layer(slurm_conf conf_text gpu_order gres node_conf show_config USES system fmt::fmt)
