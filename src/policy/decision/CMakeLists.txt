layer(policy alerts emails readings replay resumption rules scope watch wording USES timeline)
