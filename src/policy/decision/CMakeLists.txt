layer(policy alerts emails readings replay rules scope watch wording USES timeline)
