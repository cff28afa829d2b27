"""Orbits and their long-run behaviour in words."""
