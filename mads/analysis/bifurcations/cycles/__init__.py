"""Limit cycles of flows and periodic orbits of maps."""
