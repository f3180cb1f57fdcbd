layer(policy policy cases letters readings replay rules scope watch wording USES timeline)
