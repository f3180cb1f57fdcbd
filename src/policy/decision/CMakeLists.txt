layer(policy cases letters readings replay resumption rules scope watch wording USES timeline)
