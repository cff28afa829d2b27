"""Orbits together with tangent vectors."""
