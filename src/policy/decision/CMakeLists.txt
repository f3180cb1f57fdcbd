layer(policy alerts letters readings replay resumption rules scope watch wording USES timeline)
