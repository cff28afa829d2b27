"""Orbits of the equations, and of the learners that they average."""
