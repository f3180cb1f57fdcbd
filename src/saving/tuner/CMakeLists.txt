layer(saving_tuner ceiling level_choice level_filter progress_meter slowdown_curve steady_period tuner USES model)
