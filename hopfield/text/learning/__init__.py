"""Learning, and what it does to a landscape, in words."""
