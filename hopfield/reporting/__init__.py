"""Documents built from results."""
