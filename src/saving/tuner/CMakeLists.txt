layer(saving_tuner ceiling tuner USES model)
