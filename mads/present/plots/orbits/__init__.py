"""Figures of orbits."""
