"""Attractors, minima, barriers and pathways in words."""
