layer(health cluster_health like_nodes node_finding peers USES model quantities fmt::fmt)
