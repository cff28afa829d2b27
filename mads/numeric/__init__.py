"""Compiled equations, and the integrators that run on them."""
