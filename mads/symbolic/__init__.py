"""Derivations by sympy, and their LaTeX."""
