"""Orbits of flows and maps, alone, in batches or with tangent vectors."""
