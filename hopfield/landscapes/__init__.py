"""Attractors, basins, minima and barriers."""
